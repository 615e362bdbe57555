//! The command line of the `file` probe.

use clap::builder::NonEmptyStringValueParser;

use crate::inputs::Holds;

const EXAMPLES: &str = "\
Examples:
  waitfor file /vault/secrets/config --non-empty
  waitfor file '/certs/*.crt' --contains 'END CERTIFICATE'
  waitfor file /data/migration.lock --invert";

/// The arguments of `waitfor file`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct FileArgs {
    /// A path, or a glob of which one match is enough
    #[arg(
        value_name = "PATH",
        required = true,
        value_parser = NonEmptyStringValueParser::new(),
        add = Holds::Path
    )]
    pub targets: Vec<String>,

    /// The file has content, or the folder has entries
    #[arg(long)]
    pub non_empty: bool,

    /// The file holds this text
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        value_parser = NonEmptyStringValueParser::new()
    )]
    pub contains: Option<String>,
}
