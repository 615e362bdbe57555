//! The cryptography that rustls uses.

use std::sync::{Arc, LazyLock};

use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};

/// Returns the implementation of the ciphers, key exchanges and signatures.
pub fn provider() -> &'static Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is smaller and starts far sooner"
    )]
    static RING: LazyLock<Arc<CryptoProvider>> =
        LazyLock::new(|| rustls::crypto::ring::default_provider().into());
    &RING
}

/// Returns the algorithms whose signatures can be checked.
pub fn signature_algorithms() -> &'static WebPkiSupportedAlgorithms {
    &provider().signature_verification_algorithms
}
