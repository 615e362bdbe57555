//! `waitfor health`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::exit;
use crate::base::file::{read_text, text_from};
use crate::base::invalid::Invalid;
use crate::cli::error::print_error;
use crate::health::{self, ScriptArgs, State};
use crate::kubernetes::ClusterArgs;
use crate::manifest::{self, Object};

const EXAMPLES: &str = "\
Examples:
  waitfor health deployment.yaml
  waitfor health terraform.yaml --health-script health.lua

Prints a JSON line for each object. Exits 0 if all are Healthy, else 1.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// YAML or JSON: several documents, or a List [default: stdin]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    scripts: ScriptArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    kind: &'a str,
    name: &'a str,
    status: State,
    message: String,
}

impl Args {
    /// Returns the exit code.
    pub async fn run(self) -> Result<i32, Invalid> {
        let scripts = super::scripts::load(&self.scripts, &self.cluster).await?;
        if self.files.is_empty() && io::stdin().is_terminal() {
            return Err(Invalid::new("give a file, or pipe manifests in"));
        }
        let files = if self.files.is_empty() { vec!["-".into()] } else { self.files };
        let objects: Vec<Vec<Value>> = files.iter().map(|file| objects_in(file)).collect::<Result<_, _>>()?;

        let (mut stdout, mut all_healthy) = (io::stdout().lock(), true);
        for object in objects.iter().flatten().map(Object::new) {
            let health = health::assess(object, &scripts);
            all_healthy &= health.state == State::Healthy;
            let message = health
                .hint
                .map_or(health.message.clone(), |hint| format!("{} (hint: {hint})", health.message));
            let line = Line { kind: object.kind(), name: object.name(), status: health.state, message };
            let _ = serde_json::to_string(&line).map(|line| writeln!(stdout, "{line}"));
        }
        if objects.iter().all(Vec::is_empty) {
            // An empty list, or a kubectl that failed in a pipe, is not a healthy one.
            return Ok(print_error("the input holds no objects", exit::FAILURE));
        }
        Ok(if all_healthy { exit::SUCCESS } else { exit::FAILURE })
    }
}

fn objects_in(file: &Path) -> Result<Vec<Value>, Invalid> {
    let (name, text) = match file.to_str() {
        Some("-") => ("stdin".as_ref(), text_from(Ok(io::stdin()), "stdin".as_ref(), manifest::SIZE_LIMIT)?),
        _ => (file, read_text(file, manifest::SIZE_LIMIT)?),
    };
    manifest::parse(&text).map_err(|problem| problem.about(name.display()))
}
