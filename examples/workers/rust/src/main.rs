//! A worker for the study in examples/beam.toml: `cargo run -- HOST:PORT STUDY [TRIALS]`.

use std::{env, error::Error, time::Duration};

use tonic::{Code, Request, Response, Status, metadata::AsciiMetadataValue, transport::Endpoint};

#[allow(dead_code, clippy::all)]
mod pb {
    tonic::include_proto!("tunad.v1");
}
use pb::{ask_request::Study, tunad_client::TunadClient, value::Kind};

/// A steel cantilever, 1 m long, with 1 kN at its tip.
fn evaluate_trial(trial: &pb::Trial) -> Result<pb::Result, String> {
    let get_float = |name| match trial.params.get(name).and_then(|value| value.kind.as_ref()) {
        Some(Kind::DoubleValue(number)) => Ok(*number),
        _ => Err(format!("the study has no float parameter {name:?}")),
    };
    let (width, height) = (get_float("width")?, get_float("height")?);
    let mass = 7.85e-3 * width * height;
    let deflection = 2e7 / (width * height.powi(3));
    let stress = 6e6 / (width * height.powi(2));
    Ok(pb::Result {
        trial_id: trial.id,
        // Identifies this Ask, even if the database is restored from a backup meanwhile.
        trial_start_time: trial.start_time,
        values: vec![mass, deflection],
        constraints: [("stress".into(), stress - 150.0)].into(),
        ..Default::default()
    })
}

/// Retries `call` after a transient error, which is safe because every call is idempotent.
async fn call_with_retry<T>(
    mut call: impl AsyncFnMut() -> Result<Response<T>, Status>,
) -> Result<T, Status> {
    let mut attempt_count = 0;
    while attempt_count < 600 {
        match call().await {
            // tonic reports a connection that breaks during a call as Unknown.
            Err(status)
                if matches!(
                    status.code(),
                    Code::Unavailable | Code::DeadlineExceeded | Code::Cancelled | Code::Unknown
                ) || status.code() == Code::ResourceExhausted =>
            {
                // A pause has no time limit.
                let reason = status.metadata().get("tunad-reason");
                if reason.is_none_or(|name| name != "REASON_PAUSED") {
                    attempt_count += 1;
                }
                eprintln!("retrying: {}", status.message());
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            outcome => return outcome.map(Response::into_inner),
        }
    }
    Err(Status::unavailable("no response after 600 attempts"))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [address, study, rest @ ..] = arguments.as_slice() else {
        return Err("usage: tunad-worker HOST:PORT STUDY [TRIALS]".into());
    };
    let trial_count: u32 = rest.first().map_or(Ok(20), |text| text.parse())?;
    let token = env::var("TUNAD_TOKEN").unwrap_or_default();
    let bearer: AsciiMetadataValue = format!("Bearer {token}").trim().parse()?;
    let channel = Endpoint::from_shared(format!("http://{address}"))?
        .timeout(Duration::from_secs(30))
        .connect_lazy();
    let mut tunad = TunadClient::with_interceptor(channel, move |mut request: Request<()>| {
        let metadata = request.metadata_mut();
        metadata.insert("authorization", bearer.clone());
        Ok(request)
    });

    for _ in 0..trial_count {
        let ask = pb::AskRequest {
            study: Some(Study::StudyName(study.clone())),
            // If this process dies, the point is queued again. Longer work needs Heartbeat.
            lease_seconds: 60.0,
            // With the same id, a retry returns the same trial.
            request_id: format!("{:x}", fastrand::u128(..)),
            ..Default::default()
        };
        let response = call_with_retry(async || tunad.ask(ask.clone()).await).await?;
        let Some(trial) = response.trials.first() else {
            break; // The study has reached a limit.
        };
        let result = evaluate_trial(trial)?;
        println!("trial {}: {:?}", trial.number, result.values);
        let tell = pb::TellRequest {
            results: vec![result],
            ..Default::default()
        };
        call_with_retry(async || tunad.tell(tell.clone()).await).await?;
    }
    Ok(())
}
