#!/bin/sh
# A worker for the study in examples/beam.toml, from grpcurl and jq:
#   examples/workers/grpcurl.sh HOST:PORT STUDY [TRIALS]
set -eu
address=${1:?usage: grpcurl.sh HOST:PORT STUDY [TRIALS]} study=${2:?name the study} remaining_count=${3:-20}
proto=$(dirname "$0")/../../proto
export TUNAD_TOKEN="${TUNAD_TOKEN:-}"

# call METHOD REQUEST. Every call is idempotent, so a transient error is retried.
call() {
    failure_count=0
    while [ "$failure_count" -lt 60 ]; do
        printf %s "$2" | grpcurl -plaintext -max-time 30 \
            -import-path "$proto" -proto tunad/v1/tunad.proto \
            -expand-headers -H 'authorization: Bearer ${TUNAD_TOKEN}' \
            -d @ "$address" "tunad.v1.Tunad/$1" && return
        # grpcurl exits with 1 if it cannot connect, and otherwise with 64 plus the status code.
        case $? in
        78) sleep 1 ;; # Unavailable, as a paused study is for any length of time.
        1 | 65 | 68 | 72) failure_count=$((failure_count + 1)) && sleep 1 ;;
        *) return 1 ;;
        esac
    done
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
