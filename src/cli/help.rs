//! The text around the options in `-h` and `--help`.

use clap::Command;

pub const ABOUT: &str = "Wait until a database, an endpoint or a Kubernetes object is really ready";
pub const USAGE: &str =
    "waitfor [OPTIONS] <GATE> [--and <GATE>]... [--then <GATE>]... [-- <COMMAND>...]";

pub const EXAMPLES: &str = "\
Examples:
  waitfor postgres -h postgres -p 5432
  waitfor http http://todo-api-service/health --timeout 2m
  waitfor k8s-condition terraform/agent-core --timeout 30m
  waitfor postgres env:DATABASE_URL --table todos --then tcp cache:6379 -- ./server";

const MORE: &str = "--help has every option.";

const MANUAL: &str = "\
Gates:
  A gate is a probe with its targets. Gates joined by --and must be ready together, and --then
  starts the next stage. The command after -- replaces waitfor once all is ready. An option of a
  gate holds for one gate after its subcommand, and for all gates before the first.

Values:
  env:NAME         A variable, as a target or a secret
  file:PATH        A file, read at each attempt
  text:VALUE       The value as it stands
  ${NAME:-default} A variable inside any argument, with --expand-env
  WAITFOR_TIMEOUT  Options of the run and of gates are also read from such variables

Exit codes:
  0         Ready
  1         Failed: waiting cannot help. With --once, not ready
  2         A usage error
  124       Timed out
  126, 127  The command after -- cannot be run, or is not found
  130, 143  Interrupted by SIGINT or SIGTERM";

/// `-h` ends with the command's examples, and `--help` adds `paragraphs` and the manual to them.
pub fn with_manual(command: Command, paragraphs: Vec<String>) -> Command {
    let examples = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let mut long = vec![examples.clone()];
    long.extend(paragraphs);
    long.push(MANUAL.into());
    command
        .after_help(format!("{examples}\n\n{MORE}"))
        .after_long_help(long.join("\n\n"))
}
