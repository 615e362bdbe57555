//! A certificate or a key, which a kubeconfig gives inline or as a file.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::base::file::{FileError, bytes_from};
use crate::base::invalid::Invalid;

const SIZE_LIMIT: u64 = 8 << 20;

#[derive(Clone)]
pub enum Pem {
    Text(Vec<u8>),
    File(PathBuf),
}

impl Pem {
    /// From the settings `NAME-data`, which wins, and `NAME`.
    pub fn of(
        name: &str,
        data: Option<&str>,
        file: &Option<String>,
    ) -> Result<Option<Self>, Invalid> {
        match (data, file) {
            (Some(data), _) => {
                match BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()) {
                    Ok(text) => Ok(Some(Self::Text(text))),
                    Err(_) => Err(Invalid::new(format!(
                        "the kubeconfig's {name}-data is not base64"
                    ))),
                }
            }
            // The PEM itself, or its base64, would be printed as a missing file.
            (None, Some(file)) if file.contains("-----") || file.contains("LS0tLS1CRUdJT") => {
                Err(Invalid::new(format!("{name} must be a file's path"))
                    .hint(format!("base64 goes in {name}-data")))
            }
            (None, file) => Ok(file.as_ref().map(|file| Self::File(file.into()))),
        }
    }

    /// Blocks.
    pub fn read(&self) -> Result<Vec<u8>, FileError> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::File(path) => bytes_from(std::fs::File::open(path), path, SIZE_LIMIT),
        }
    }
}
