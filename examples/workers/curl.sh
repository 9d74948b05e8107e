#!/bin/sh
# A worker for the study in examples/beam.toml, from curl and jq, for a server with --http:
#   examples/workers/curl.sh URL STUDY [TRIALS]
set -eu
url=${1:?usage: curl.sh URL STUDY [TRIALS]} study=${2:?name the study} remaining_count=${3:-20}

# call METHOD REQUEST. Every call is idempotent, so a transient error is retried. The token goes
# through standard input, because other users can read a command line.
call() {
    failure_count=0
    while [ "$failure_count" -lt 60 ]; do
        output=$(printf 'Authorization: Bearer %s\n' "${TUNAD_TOKEN:-}" |
            curl --silent --max-time 30 --header @- --header 'Content-Type: application/json' \
                --data "$2" --write-out '%{http_code}' "$url/tunad.v1.Tunad/$1") || output=000
        case $output in
        *200) printf %s "${output%???}" && return ;;
        *'is paused'*503) echo 'the study is paused' >&2 && sleep 5 ;;
        *000 | *429 | *502 | *503 | *504) failure_count=$((failure_count + 1)) && sleep 1 ;;
        *) break ;;
        esac
    done
    printf '%s failed: %s\n' "$1" "$output" >&2
    return 1
}

while [ "$remaining_count" -gt 0 ]; do
    # With the same request id, a retry returns the same trial. If this script dies, the lease
    # expires and the point is queued again.
    id=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
    response=$(call Ask "$(jq -n --arg study "$study" --arg id "$id" \
        '{study_name: $study, request_id: $id, lease_seconds: 60}')")

    # A steel cantilever, 1 m long, with 1 kN at its tip.
    # The start time identifies this Ask, even if the database is restored from a backup meanwhile.
    tell=$(printf %s "$response" | jq -c '.trials[0] // empty
        | .params.width.doubleValue as $w | .params.height.doubleValue as $h
        | {results: [{
            trial_id: .id,
            trial_start_time: .startTime,
            values: [7.85e-3 * $w * $h, 2e7 / ($w * $h * $h * $h)],
            constraints: {stress: (6e6 / ($w * $h * $h) - 150)}}]}')
    [ -n "$tell" ] || break # The study has reached a limit.

    call Tell "$tell" >/dev/null
    printf '%s\n' "$tell"
    remaining_count=$((remaining_count - 1))
done
