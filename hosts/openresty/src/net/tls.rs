//! TLS, for cosockets and for listeners.

use std::cell::OnceCell;
use std::io::{self, ErrorKind};
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::{Acceptor, ParsedCertificate};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, ServerConfig, SignatureScheme,
};
use tokio_rustls::{LazyConfigAcceptor, TlsConnector};

use super::Wire;

pub type Chain = Vec<CertificateDer<'static>>;
pub type Key = PrivateKeyDer<'static>;
pub type Identity = Arc<CertifiedKey>;

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time of aws-lc"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

pub fn parse_chain(pem: &[u8]) -> io::Result<Chain> {
    let chain: Chain =
        CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().map_err(io::Error::other)?;
    if chain.is_empty() { Err(io::Error::other("no certificate found")) } else { Ok(chain) }
}

pub fn parse_key(pem: &[u8]) -> io::Result<Key> {
    Key::from_pem_slice(pem).map_err(|_| io::Error::other("no private key found"))
}

pub fn identity(chain: Chain, key: Key) -> io::Result<Identity> {
    CertifiedKey::from_der(chain, key, &provider()).map(Arc::new).map_err(io::Error::other)
}

pub fn load_identity(chain: &Path, key: &Path) -> io::Result<Identity> {
    identity(parse_chain(&std::fs::read(chain)?)?, parse_key(&std::fs::read(key)?)?)
}

pub fn server(identity: Identity) -> io::Result<Arc<ServerConfig>> {
    let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let builder = builder.map_err(io::Error::other)?.with_no_client_auth();
    Ok(Arc::new(builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))))
}

/// `choose` is given the name that the client asks for.
pub async fn accept(wire: &Wire, choose: impl FnOnce(&str) -> Option<Arc<ServerConfig>>) -> io::Result<()> {
    let hello =
        LazyConfigAcceptor::new(Acceptor::default(), wire.take_io().ok_or(ErrorKind::NotConnected)?).await?;
    let config = choose(hello.client_hello().server_name().unwrap_or_default()).ok_or(ErrorKind::NotFound)?;
    wire.secure(hello.into_stream(config).await?.into());
    Ok(())
}

static SYSTEM: LazyLock<Chain> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// If the environment chooses the system's certificates, reads them now: workers see other variables.
pub fn settle_system_trust() {
    if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| std::env::var_os(name).is_some()) {
        LazyLock::force(&SYSTEM);
    }
}

/// The certificates that servers are checked against.
#[derive(Default)]
pub struct Trust {
    /// Without any, the system's are used.
    given: Option<Chain>,
    /// One for each `Check`, made when first needed.
    configs: [OnceCell<Arc<ClientConfig>>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    Nothing,
    Chain,
    ChainAndName,
}

impl Trust {
    pub fn load(path: &Path) -> io::Result<Trust> {
        Ok(Trust { given: Some(parse_chain(&std::fs::read(path)?)?), ..Trust::default() })
    }

    fn config(&self, check: Check) -> Arc<ClientConfig> {
        let make = || {
            let trusted = match (check, &self.given) {
                (Check::Nothing, _) => Chain::new(),
                (_, Some(given)) => given.clone(),
                (_, None) => SYSTEM.clone(),
            };
            let (mut roots, provider) = (RootCertStore::empty(), provider());
            roots.add_parsable_certificates(trusted.iter().cloned());
            let verifier =
                Verifier { check, trusted, roots, algorithms: provider.signature_verification_algorithms };
            let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
            let builder = builder.expect("ring has the default versions").dangerous();
            Arc::new(builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
        };
        self.configs[check as usize].get_or_init(make).clone()
    }

    /// As in nginx, the server is checked only if `verifies`, and its name only if one is given.
    pub async fn connect(
        &self,
        wire: &Wire,
        name: Option<String>,
        verifies: bool,
        identity: Option<Identity>,
    ) -> io::Result<()> {
        let mut config = self.config(match (verifies, &name) {
            (false, _) => Check::Nothing,
            (true, None) => Check::Chain,
            (true, Some(_)) => Check::ChainAndName,
        });
        if let Some(identity) = identity {
            let config = Arc::make_mut(&mut config);
            config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
            // A resumed session would carry another client's identity.
            config.resumption = rustls::client::Resumption::disabled();
        }
        if name.is_none() {
            // Sessions are kept by name, so all servers without one would be offered each other's.
            Arc::make_mut(&mut config).resumption = rustls::client::Resumption::disabled();
        }
        // An address is not sent to the server.
        let name =
            name.map_or(Ok(Ipv4Addr::UNSPECIFIED.into()), ServerName::try_from).map_err(io::Error::other)?;
        let io = wire.take_io().ok_or(ErrorKind::NotConnected)?;
        wire.secure(TlsConnector::from(config).connect(name, io).await?.into());
        Ok(())
    }
}

/// A failed handshake as Lua code gets it. The numbers are OpenSSL's.
pub fn describe(error: &io::Error) -> String {
    use CertificateError::*;
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(problem)) => match problem {
            NotValidForName | NotValidForNameContext { .. } => "certificate host mismatch".into(),
            UnknownIssuer => "20: unable to get local issuer certificate".into(),
            Expired | ExpiredContext { .. } => "10: certificate has expired".into(),
            NotValidYet | NotValidYetContext { .. } => "9: certificate is not yet valid".into(),
            other if is_authority(other) => "18: self-signed certificate".into(),
            other => format!("certificate is not valid: {other}"),
        },
        _ if super::is_timeout(error) => "timeout".into(),
        _ => "handshake failed".into(),
    }
}

/// Whether a certificate was refused because it is an authority's own. Its dates have been checked by then.
fn is_authority(problem: &CertificateError) -> bool {
    let CertificateError::Other(other) = problem else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    trusted: Chain,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = Result<T, rustls::Error>;

impl Verifier {
    /// With no check of the certificate, a check of what it signed would show nothing.
    fn signature(
        &self,
        verify: impl FnOnce() -> Verified<HandshakeSignatureValid>,
    ) -> Verified<HandshakeSignatureValid> {
        if self.check == Check::Nothing { Ok(HandshakeSignatureValid::assertion()) } else { verify() }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        if self.check != Check::Nothing {
            let parsed = ParsedCertificate::try_from(own)?;
            match verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                chain,
                now,
                self.algorithms.all,
            ) {
                // OpenSSL takes a self-signed certificate that is itself among the trusted.
                Err(rustls::Error::InvalidCertificate(why))
                    if is_authority(&why) && self.trusted.contains(own) => {}
                verdict => verdict?,
            }
            if self.check == Check::ChainAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        self.signature(|| crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        self.signature(|| crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
