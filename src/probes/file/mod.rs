//! Files: a path or a glob exists, and perhaps has some content.

mod expand;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use self::expand::{expand, is_missing};
use super::shared::ProbeArgs;
use super::shared::client::{Client, ClientCall, Equivalent};
use crate::base::file::FileError;
use crate::base::invalid::Invalid;
use crate::base::text::contains;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs};
use crate::system::blocking;

const CHUNK: u64 = 32 << 10;
const EXAMPLES: &str = "\
Examples:
  waitfor file /vault/secrets/config --non-empty
  waitfor file '/certs/*.crt' --contains 'END CERTIFICATE'
  waitfor file /data/migration.lock --invert";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct FileArgs {
    /// A path, or a glob of which one match is enough
    #[arg(value_name = "PATH", required = true, value_parser = clap::builder::NonEmptyStringValueParser::new(), add = Holds::Path)]
    targets: Vec<String>,

    /// The file has content, or the folder has entries
    #[arg(long)]
    non_empty: bool,

    /// The file holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    contains: Option<String>,
}

impl ProbeArgs for FileArgs {
    const ABOUT: &str = "Wait for a file to exist";
    const CLIENTS: &[Client] = &[Client::other(&["test"], &[], shell_test)];

    fn targets(self, _: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        let args = Arc::new(self);
        let target = |path: &String| {
            let pattern = path.strip_prefix("text:").unwrap_or(path).to_owned();
            if let Err(error) = glob::Pattern::new(&pattern) {
                return Err(
                    Invalid::new(format!("{pattern} is not a valid glob: {}", error.msg))
                        .hint("write a literal [ as [[]"),
                );
            }
            let probe = Files {
                pattern: pattern.clone(),
                args: args.clone(),
            };
            Ok(Target {
                needs: Needs::nothing(),
                ..Target::new(pattern, probe)
            })
        };
        args.targets.iter().map(target).collect()
    }
}

/// The gate for a script's `test -e PATH`.
fn shell_test(call: &ClientCall<'_>) -> Option<Equivalent> {
    let [path] = call.operand_list()[..] else {
        return None;
    };
    call.has_any(&["-e", "-f"])
        .then(|| Equivalent::of(path).exact_if(true))
}

impl FileArgs {
    fn check_pattern(&self, pattern: &str) -> Result<String, Verdict> {
        let literal = self.check_path(pattern.as_ref());
        if !pattern.contains(['*', '?', '[']) || literal.is_ok() {
            return literal;
        }
        let fixed_start = pattern
            .split_inclusive(['*', '?', '['])
            .next()
            .unwrap_or_default()
            .as_ref();
        let mut worst = Verdict::absent(
            Reason::NotFound,
            format!("nothing matches{}", missing_folder(fixed_start)),
        );
        for found in expand(pattern) {
            let checked = match found {
                Ok(path) => self
                    .check_path(&path)
                    .map(|_| format!("{} matches", path.display()))
                    .map_err(|problem| problem.about(path.display())),
                Err(unreadable) => Err(unreadable.into()),
            };
            match checked {
                Ok(found) => return Ok(found),
                Err(verdict) => {
                    worst = std::cmp::max_by_key(worst, verdict, |verdict| verdict.status)
                }
            }
        }
        Err(worst)
    }

    fn check_path(&self, path: &Path) -> Result<String, Verdict> {
        let failure = |error: io::Error| {
            if is_missing(&error) {
                let message = match fs::read_link(path) {
                    Ok(target) => {
                        format!("is a link to {}, which does not exist", target.display())
                    }
                    Err(_) => format!("does not exist{}", missing_folder(path)),
                };
                Verdict::absent(Reason::NotFound, message)
            } else {
                FileError::io(path, error).into()
            }
        };
        let file = fs::metadata(path).map_err(failure)?;
        // Opening a pipe would block, and reading it would take what is another program's.
        if (self.non_empty || self.contains.is_some()) && !file.is_file() && !file.is_dir() {
            return Err(Verdict::not_yet(Reason::Mismatch, "is not a regular file"));
        }
        // Files in /proc and /sys have content, and a length of 0.
        let has_no_byte = || {
            io::Result::Ok(
                file.len() == 0
                    && File::open(path).map_or(Ok(0), |mut open| open.read(&mut [0]))? == 0,
            )
        };
        let is_empty = || {
            if file.is_dir() {
                Ok(fs::read_dir(path)?.next().is_none())
            } else {
                has_no_byte()
            }
        };
        if self.non_empty && is_empty().map_err(failure)? {
            return Err(Verdict::absent(Reason::Mismatch, "is empty"));
        }
        match &self.contains {
            Some(_) if file.is_dir() => Err(Verdict::absent(Reason::Mismatch, "is a folder")),
            // Neither text is printed: the file may be a secret.
            Some(text) if !file_contains(path, text).map_err(failure)? => Err(Verdict::absent(
                Reason::Mismatch,
                "does not hold the text of --contains",
            )),
            _ => Ok("exists".into()),
        }
    }
}

/// The end of a message. A folder that is missing too is often a volume that is not mounted.
fn missing_folder(path: &Path) -> String {
    let folders = path
        .ancestors()
        .skip(1)
        .filter(|folder| !folder.as_os_str().is_empty());
    let topmost = folders.take_while(|folder| !folder.is_dir()).last();
    topmost
        .map(|folder| format!("; there is no folder {}", folder.display()))
        .unwrap_or_default()
}

fn file_contains(path: &Path, text: &str) -> io::Result<bool> {
    let (mut file, mut window) = (File::open(path)?, Vec::new());
    while file.by_ref().take(CHUNK).read_to_end(&mut window)? > 0 {
        if contains(&window, text) {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(text.len()));
    }
    Ok(false)
}

struct Files {
    pattern: String,
    args: Arc<FileArgs>,
}

impl Poller for Files {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let (pattern, args) = (self.pattern.clone(), self.args.clone());
        blocking(move || args.check_pattern(&pattern))
            .await
            .map(Ready::new)
    }
}
