//! Turning a kubeconfig's settings for TLS into those that every probe uses.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;

use super::settings::ClusterSettings;
use crate::base::invalid::Invalid;
use crate::net::tls::{Pem, Tls, Verify};

/// How PEM text begins, as it is and in base64.
const PEM_STARTS: [&str; 2] = ["-----", "LS0tLS1CRUdJT"];

/// Blocks, to check that the CA's file can be read.
pub(super) fn tls_of(settings: &ClusterSettings) -> Result<Tls, Invalid> {
    let ClusterSettings { cluster, user, .. } = settings;
    let authority = pem_setting(
        "certificate-authority",
        "the CA",
        cluster.certificate_authority_data.as_deref(),
        cluster.certificate_authority.as_deref(),
    )?;
    let certificate = pem_setting(
        "client-certificate",
        "the client certificate",
        user.client_certificate_data.as_deref(),
        user.client_certificate.as_deref(),
    )?;
    let key_data = user.client_key_data.as_ref();
    let key = pem_setting(
        "client-key",
        "the client key",
        key_data.map(ExposeSecret::expose_secret),
        user.client_key.as_deref(),
    )?;

    let mut tls = match cluster.insecure_skip_tls_verify {
        Some(true) => Tls::verifying(Verify::Nothing),
        _ => Tls::verifying(Verify::ChainAndName),
    };
    tls.server_name = cluster.tls_server_name.clone();
    if let Some(certificate) = certificate {
        let key = key.ok_or_else(|| Invalid::new("the client certificate has no client-key"))?;
        tls.present(certificate, key);
    }
    if let Some(authority) = authority {
        tls.trust(authority)?;
    }
    Ok(tls)
}

/// Reads a pair of settings: `NAME-data`, which is base64 and wins, and `NAME`, which is a path.
fn pem_setting(
    name: &str,
    description: &'static str,
    data: Option<&str>,
    file: Option<&str>,
) -> Result<Option<Pem>, Invalid> {
    if let Some(data) = data {
        let bytes = BASE64_STANDARD
            .decode(data.split_whitespace().collect::<String>())
            .map_err(|_| Invalid::new(format!("the kubeconfig's {name}-data is not base64")))?;
        return Ok(Some(Pem::text(
            description,
            &String::from_utf8_lossy(&bytes),
        )));
    }
    let Some(file) = file else {
        return Ok(None);
    };
    // A key that is given in place of a path would be printed as the name of a missing file.
    if PEM_STARTS.iter().any(|start| file.contains(start)) {
        let problem = Invalid::new(format!("{name} must be a file's path"));
        return Err(problem.hint(format!("base64 goes in {name}-data")));
    }
    Ok(Some(Pem::File(file.into())))
}
