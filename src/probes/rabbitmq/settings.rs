//! An AMQP URL, with the flags laid over it.

use amq_protocol::auth::SASLMechanism;
use amq_protocol::types::ShortString;

use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::dsn::Dsn;
use crate::engine::Needs;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::{Mode, OptionalTlsArgs, Tls, TlsParams};
use crate::probes::shared::database::{self, Preview, Sources};
use crate::probes::shared::login::Login;

pub struct RabbitmqSettings {
    pub endpoint: Endpoint,
    pub tls: Option<Tls>,
    pub vhost: ShortString,
    pub login: Option<Login>,
    /// Those of `auth_mechanism`, in order. Empty if the URL has none.
    pub mechanisms: Vec<SASLMechanism>,
    pub has_certificate: bool,
    pub notes: Vec<String>,
}

impl RabbitmqSettings {
    pub fn read(
        sources: &Sources,
        flags: &OptionalTlsArgs,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let mut dsn = sources.read(inputs)?;
        if sources.placeholder(inputs).is_some() {
            return Ok(None);
        }
        dsn.expect_scheme(&["amqp", "amqps", "pyamqp", "rabbitmq", "rabbitmqs", "tcp"])?;
        database::check_names(&dsn)?;
        let is_secure = dsn.has_any_scheme(&["amqps", "rabbitmqs", "ssl"]);
        let params = take_tls(&mut dsn, is_secure)?;
        let has_certificate = params.cert.is_some() || flags.flags.cert.is_some();
        let tls = flags.if_wanted(params, is_secure)?;
        let mechanisms = dsn
            .take(&["authmechanism"])
            .map_or(Ok(Vec::new()), |list| mechanisms(&list))?;
        // As in Celery's `pyamqp://guest@localhost//`.
        if dsn.user.as_deref() == Some("guest") && dsn.password.is_none() {
            dsn.password = Some(Secret::new("guest"));
        }
        let login = match mechanisms.as_slice() {
            [SASLMechanism::External | SASLMechanism::Anonymous] => None,
            _ => Login::new(
                dsn.user.take(),
                dsn.password.take(),
                &[&sources.user, &sources.password],
                inputs,
            )?,
        };
        Ok(Some(Self {
            endpoint: dsn.endpoint(Some(if tls.is_some() { 5671 } else { 5672 }))?,
            vhost: ShortString::try_new(dsn.database.as_deref().unwrap_or("/"))
                .map_err(|_| Invalid::new("the virtual host is over 255 bytes"))?,
            has_certificate: tls.is_some() && has_certificate,
            tls,
            login,
            mechanisms,
            notes: dsn.ignored(),
        }))
    }

    pub fn preview(&self) -> Preview {
        Preview {
            name: self.name(),
            notes: self.notes.clone(),
            needs: Needs::server(&self.endpoint),
        }
    }

    fn name(&self) -> String {
        let vhost = self.vhost.as_str();
        database::display(&[&self.endpoint], (vhost != "/").then_some(vhost))
    }
}

fn take_tls(dsn: &mut Dsn, is_secure: bool) -> Result<TlsParams, Invalid> {
    let mut params = dsn.take_tls()?;
    params.ca = dsn
        .take(&["cacertfile", "cacert"])
        .map(Into::into)
        .or(params.ca);
    params.cert = dsn.take(&["certfile"]).map(Into::into).or(params.cert);
    params.key = dsn.take(&["keyfile"]).map(Into::into).or(params.key);
    match dsn.take(&["servernameindication"]) {
        Some(name) if name == "disable" => params.omits_sni = true,
        name => params.server_name = name,
    }
    match dsn.take(&["verify"]).as_deref() {
        Some("verify_none") if is_secure => (params.mode, params.ca) = (Some(Mode::Require), None),
        None | Some("verify_none" | "verify_peer") => {}
        Some(_) => return Err(Invalid::new("verify must be verify_peer or verify_none")),
    }
    Ok(params)
}

fn mechanisms(list: &str) -> Result<Vec<SASLMechanism>, Invalid> {
    let supported = |name: &str| {
        name.parse()
            .ok()
            .filter(|known| *known != SASLMechanism::RabbitCrDemo)
    };
    list.split(',')
        .map(supported)
        .collect::<Option<_>>()
        .ok_or_else(|| {
            Invalid::new("auth_mechanism must be plain, amqplain, external or anonymous")
        })
}
