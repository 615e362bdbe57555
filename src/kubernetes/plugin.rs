//! A kubeconfig's credential plugin. kube would run it on a thread, where nothing can end it.

use std::io::{self, IsTerminal};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use kube::config::{Cluster, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;

use super::cached::Cached;
use super::error::bad_credentials;
use super::shared::Shared;
use crate::base::invalid::Invalid;
use crate::base::quote::{excerpt, quote};
use crate::base::text::duration;
use crate::base::verdict::{Reason, Verdict};
use crate::manifest;
use crate::system::children::{self, ProcessGroup};

const OUTPUT_LIMIT: usize = 1 << 20;
const LINE_LIMIT: u64 = 4 << 10;
/// So that credentials do not expire on their way to the server.
const RENEW_BEFORE: Duration = Duration::from_secs(10);
/// Between two runs, however many targets fail or are rejected meanwhile.
const MIN_PAUSE: Duration = Duration::from_secs(1);
/// Its stderr can outlive it, in a child.
const LAST_WORDS_TIME: Duration = Duration::from_millis(100);

pub struct Plugin {
    config: ExecConfig,
    last_run: Cached<Result<Arc<Credentials>, Verdict>>,
    /// Of the present run's stderr, fit to print.
    last_line: Mutex<Option<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    pub(super) token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
    #[serde(skip)]
    is_rejected: AtomicBool,
}

impl Credentials {
    pub(super) fn identity(&self) -> Option<(&str, &str)> {
        let both = self
            .client_certificate_data
            .as_deref()
            .zip(self.client_key_data.as_deref());
        both.filter(|(certificate, _)| !certificate.is_empty())
    }

    pub(super) fn reject(&self) {
        self.is_rejected.store(true, Relaxed);
    }

    /// Short-lived ones are used for half of their life.
    fn are_current(&self, age: Duration) -> bool {
        let lasts =
            |ends| Duration::try_from(Timestamp::now().duration_until(ends)).unwrap_or_default();
        !self.is_rejected.load(Relaxed)
            && self
                .expiration_timestamp
                .is_none_or(|ends| lasts(ends) > RENEW_BEFORE.min(age))
    }
}

impl Plugin {
    /// Blocks. Contexts that call a plugin in the same way share its answer.
    pub(super) fn shared(mut config: ExecConfig, cluster: &Cluster) -> Result<Arc<Self>, Invalid> {
        static PLUGINS: Shared<Plugin> = Shared::new();
        PLUGINS.get(json!([config, cluster.server]).to_string(), || {
            if config.provide_cluster_info {
                let mut cluster = cluster.clone();
                cluster
                    .certificate_authority_data
                    .iter_mut()
                    .for_each(|data| data.retain(|c| !c.is_whitespace()));
                let info = ExecAuthCluster::try_from(&cluster);
                config.cluster =
                    Some(info.map_err(|_| Invalid::new("cannot read the certificate-authority"))?);
            }
            Ok(Self {
                config,
                last_run: Cached::default(),
                last_line: Mutex::default(),
            })
        })
    }

    /// Runs the plugin if it has to, for at most `limit`. Dropping the future kills it.
    pub async fn credentials(&self, limit: Duration) -> Result<Arc<Credentials>, Verdict> {
        let is_current = |last: &Result<Arc<Credentials>, _>, age| {
            age < MIN_PAUSE
                || last
                    .as_ref()
                    .is_ok_and(|credentials| credentials.are_current(age))
        };
        let run = async {
            let killed = |_| {
                let problem = self.describe(&format!("was killed after {}", duration(limit)));
                Err(Verdict::not_yet(Reason::Timeout, problem)
                    .hint("if it needs longer, raise --attempt-timeout"))
            };
            Ok(timeout(limit, self.run()).await.unwrap_or_else(killed))
        };
        self.last_run.get(is_current, run).await?
    }

    /// A sentence about it, with the last that it said.
    pub fn describe(&self, what: &str) -> String {
        let said = self
            .last_line
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        format!(
            "the kubeconfig's credential plugin {what}{}",
            said.map(|line| format!(": {line}")).unwrap_or_default()
        )
    }

    /// No error quotes its stdout, which may hold a token.
    async fn run(&self) -> Result<Arc<Credentials>, Verdict> {
        self.note(None);
        let (mut child, _group) = self.spawn().map_err(|error| self.cannot_run(&error))?;
        let mut listening = std::pin::pin!(self.listen(child.stderr.take()));
        let mut answer = std::pin::pin!(answer_of(&mut child));
        let answer = tokio::select! {
            () = &mut listening => answer.await,
            answer = &mut answer => {
                let _ = timeout(LAST_WORDS_TIME, listening).await;
                answer
            }
        };
        answer
            .map(Arc::new)
            .map_err(|how| bad_credentials(self.describe(&how)))
    }

    async fn listen(&self, stderr: Option<ChildStderr>) {
        let Some(mut stderr) = stderr.map(BufReader::new) else {
            return;
        };
        let mut line = Vec::new();
        while let Ok(1..) = (&mut stderr)
            .take(LINE_LIMIT)
            .read_until(b'\n', &mut line)
            .await
        {
            if !line.trim_ascii().is_empty() {
                self.note(Some(excerpt(&line)));
            }
            line.clear();
        }
    }

    fn note(&self, line: Option<String>) {
        *self
            .last_line
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = line;
    }

    fn cannot_run(&self, error: &io::Error) -> Verdict {
        // Arguments that were mistaken for part of the command may hold a secret.
        let program = self
            .config
            .command
            .as_deref()
            .and_then(|command| command.split_whitespace().next());
        let problem = format!(
            "cannot run the kubeconfig's credential plugin {}: {error}",
            quote(program.unwrap_or_default())
        );
        match &self.config.install_hint {
            Some(hint) => bad_credentials(problem).hint(quote(hint)),
            None => bad_credentials(problem),
        }
    }

    fn spawn(&self) -> io::Result<(Child, Option<ProcessGroup>)> {
        let config = &self.config;
        let may_ask = config.interactive_mode != Some(ExecInteractiveMode::Never);
        let has_terminal = io::stdin().is_terminal();
        let mut spec = json!({"interactive": may_ask && has_terminal});
        if config.provide_cluster_info {
            spec["cluster"] = json!(config.cluster);
        }
        let request =
            json!({"apiVersion": config.api_version, "kind": "ExecCredential", "spec": spec});
        let variables = config.env.iter().flatten().filter_map(|variable| {
            Some((
                variable.get("name")?,
                variable.get("value").map_or("", String::as_str),
            ))
        });
        let stderr = match may_ask {
            true if io::stderr().is_terminal() => Stdio::inherit(),
            true => Stdio::piped(),
            false => Stdio::null(),
        };

        let mut command = Command::new(config.command.as_deref().unwrap_or_default());
        command
            .args(config.args.iter().flatten())
            .envs(variables)
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(if may_ask && has_terminal {
                Stdio::inherit()
            } else {
                Stdio::null()
            })
            .stdout(Stdio::piped())
            .stderr(stderr)
            .kill_on_drop(true);
        // Only the foreground group may read from a terminal, so there it gets no group of its own.
        if has_terminal {
            children::restore_environment(command.as_std_mut());
            return Ok((command.spawn()?, None));
        }
        children::spawn(&mut command).map(|(child, group)| (child, Some(group)))
    }
}

/// An error completes "the plugin …".
async fn answer_of(child: &mut Child) -> Result<Credentials, String> {
    let lost = |error| format!("cannot be read ({error})");
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        stdout
            .take(OUTPUT_LIMIT as u64 + 1)
            .read_to_end(&mut output)
            .await
            .map_err(lost)?;
    }
    if output.len() > OUTPUT_LIMIT {
        return Err(format!("printed more than {} MiB", OUTPUT_LIMIT >> 20));
    }
    let status = child.wait().await.map_err(lost)?;
    if !status.success() {
        return Err(format!("failed ({status})"));
    }
    let documents = manifest::documents(&String::from_utf8_lossy(&output)).unwrap_or_default();
    let credentials = documents
        .into_iter()
        .next()
        .and_then(|mut json| Some(json.get_mut("status")?.take()));
    let credentials = credentials.and_then(|status| serde_json::from_value(status).ok());
    credentials.ok_or_else(|| "did not print an ExecCredential".into())
}
