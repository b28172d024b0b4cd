//! Sends a run's spans over OTLP, which is how a fleet of agents collects them.
//!
//! `OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 cargo run -p otlp-example`

use std::error::Error;

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools, tracing_sink};
use tracing::Instrument;
use tracing_subscriber::{layer::SubscriberExt, util::SubscriberInitExt};

fn main() -> Result<(), Box<dyn Error>> {
    let provider = SdkTracerProvider::builder()
        .with_resource(Resource::builder().with_service_name("support-agent").build())
        .with_batch_exporter(SpanExporter::builder().with_http().build()?)
        .build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("reasoning-toolkit"));
    tracing_subscriber::registry().with(layer).init();

    let tools = Toolset::builder()
        .agent_name("support")
        .toolkit(create_reasoning_tools(ReasoningOptions::default())?)
        .sink(tracing_sink())
        .build()?;

    let run = tools.start_run_with_id("ticket-7");
    let scripted_calls = async {
        run.call(
            "think",
            r#"{"title":"Plan","thought":"This text stays private.","confidence":0.6}"#,
        )
        .await;
        run.call("analyze", r#"{"result":"This private text is cut"#).await;
    };
    futures::executor::block_on(
        scripted_calls.instrument(tracing::info_span!("invoke_agent support")),
    );
    Ok(provider.shutdown()?)
}
