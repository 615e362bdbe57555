//! `waitfor lint`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use super::streams::{manifests_in, print};
use crate::base::exit;
use crate::base::invalid::Invalid;
use crate::base::text::count;
use crate::health::ScriptArgs;
use crate::kubernetes::ClusterArgs;
use crate::lint::{self, CallParser, Engine, Output, Report, Settings};
use crate::manifest::{self, Manifest, Object};

const EXAMPLES: &str = "\
Examples:
  helm template shop . | waitfor lint
  waitfor lint rendered.yaml --engine helm-wait -n shop
  waitfor lint rendered.yaml --order

Give it one Application or release at a time. Exits 0 with no error, 1 with one, and 2 if the input
cannot be read.";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OrderFormat {
    Text,
    Mermaid,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Rendered YAML or JSON, or a folder of it [default: stdin]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// What installs them; helm-wait is helm install --wait
    #[arg(long, default_value = "argocd", ignore_case = true)]
    engine: Engine,

    /// The namespace of the objects that name none [default: default]
    #[arg(short, long, value_parser = manifest::namespace)]
    namespace: Option<String>,

    /// json writes a finding on each line
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,

    /// Print the steps in place of the findings; --order=mermaid draws them
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    #[arg(ignore_case = true, conflicts_with = "format")]
    order: Option<OrderFormat>,

    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,

    /// Turn this rule off; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = PossibleValuesParser::new(lint::rule_names()))]
    ignore: Vec<String>,

    #[command(flatten)]
    scripts: ScriptArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    /// Returns the exit code.
    pub async fn run(self, parser: CallParser) -> Result<i32, Invalid> {
        let scripts = super::scripts::load(&self.scripts, &self.cluster).await?;
        let manifests = manifests_in(&self.files)?;
        if manifests.is_empty() {
            // A helm that failed in a pipe must not pass for a clean chart.
            return Err(Invalid::new("the input holds no objects"));
        }
        // Its group is unknown, so no rule would look at it.
        if let Some(Manifest { origin, .. }) = manifests
            .iter()
            .find(|manifest| Object::new(&manifest.json).text("apiVersion").is_empty())
        {
            return Err(Invalid::new(format!(
                "the object at line {} has no apiVersion",
                origin.line
            ))
            .about(&origin.file));
        }

        let output = match (self.order, self.format) {
            (Some(OrderFormat::Text), _) => Output::Order,
            (Some(OrderFormat::Mermaid), _) => Output::Mermaid,
            (None, Format::Text) => Output::Text,
            (None, Format::Json) => Output::Json,
        };
        let settings = Settings {
            engine: self.engine,
            namespace: self.namespace,
            scripts,
            ignored: self.ignore,
            parser,
        };
        let report = lint::lint(&manifests, &settings, output);
        print(&report.text)?;
        if output != Output::Json {
            _ = io::stderr().write_all(summary(&report, manifests.len(), self.engine).as_bytes());
        }
        let fails = report.errors > 0 || (self.strict && report.warnings > 0);
        Ok(if fails { exit::FAILURE } else { exit::SUCCESS })
    }
}

fn summary(report: &Report, objects: usize, engine: Engine) -> String {
    let counts = [
        (report.errors, "error"),
        (report.warnings, "warning"),
        (report.notes, "note"),
    ];
    let found: Vec<String> = counts
        .iter()
        .filter(|(amount, _)| *amount > 0)
        .map(|&(amount, noun)| count(amount, noun))
        .collect();
    let found = if found.is_empty() {
        "no findings".into()
    } else {
        found.join(", ")
    };
    let hint = if report.needs_namespace {
        " (hint: some objects have no namespace; give it with -n)"
    } else {
        ""
    };
    format!(
        "{found} in {}, under {engine}{hint}\n",
        count(objects, "object")
    )
}
