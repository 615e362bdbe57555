//! The bootstrap list and how to connect to it, from the call and the properties file.

use super::KafkaArgs;
use super::properties::Properties;
use super::security::{self, SaslMechanism, SecurityProtocol};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::dsn::{Dsn, check_name};
use crate::inputs::{Inputs, Variable};
use crate::net::Endpoint;
use crate::net::tls::Tls;
use crate::probes::shared::login::Login;

pub const BOOTSTRAP_VARIABLE: &str = "KAFKA_BOOTSTRAP_SERVERS";
const DEFAULT_PORT: u16 = 9092;

pub struct KafkaSettings {
    pub bootstrap: Vec<Endpoint>,
    pub tls: Option<Tls>,
    pub login: Option<Login>,
    pub mechanism: Option<SaslMechanism>,
    pub warning: Option<String>,
}

impl KafkaSettings {
    pub fn read(
        args: &KafkaArgs,
        list: &Option<Source>,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let in_file = |problem: Invalid| problem.about("--command-config");
        let (user, password) = (
            inputs.read_option(&args.user)?,
            inputs.read_option(&args.password)?,
        );
        let file = inputs.read_option(&args.command_config)?;
        let properties = Properties::parse(file.as_deref().unwrap_or_default()).map_err(in_file)?;
        let list = match (list, properties.get("bootstrap.servers").map_err(in_file)?) {
            (Some(list), _) => inputs.read(list)?,
            (None, Some(list)) => Some(list.into()),
            (None, None) if args.command_config.is_some() && file.is_none() => None,
            (None, None) if matches!(inputs.raw_variable(BOOTSTRAP_VARIABLE), Variable::Unset) => {
                return Err(Invalid::new("no broker is given")
                    .hint(format!("give HOST:PORT, or set {BOOTSTRAP_VARIABLE}")));
            }
            (None, None) => inputs.read(&Source::Variable(BOOTSTRAP_VARIABLE.into()))?,
        };
        let Some(list) = list else { return Ok(None) };
        let (bootstrap, of_list) = parse_list(&list)?;
        let of_file = security::protocol(&properties).map_err(in_file)?;
        let protocol = of_list.or(of_file);

        let (mut user, mut password, mut mechanism) =
            (user, password.map(Secret::new), args.mechanism);
        user.as_deref()
            .map_or(Ok(()), |user| check_name(user, "the user"))?;
        if user.as_deref() == Some("")
            || password.as_ref().is_some_and(|own| own.expose().is_empty())
        {
            return Err(Invalid::new("--user or --password is empty"));
        }
        let (mut warning, has_login_flags) = (None, args.user.is_some() || args.password.is_some());
        if protocol.has_sasl || has_login_flags {
            if mechanism.is_none() {
                mechanism = security::mechanism(&properties).map_err(in_file)?;
            }
            if user.is_none() || password.is_none() {
                let (own_user, own_password) =
                    security::credentials(&properties).map_err(in_file)?;
                (user, password) = (user.or(own_user), password.or(own_password));
            }
        } else if security::has_login(&properties) {
            warning = Some(
                "the file's login was not used, since its security.protocol has no SASL".into(),
            );
        }
        let login = Login::new(
            user,
            password,
            &[&args.user, &args.password, &args.command_config],
            inputs,
        )?;
        if of_file.has_sasl && login.is_none() {
            warning = Some("the file asks for SASL, but has no login; set sasl.jaas.config".into());
        }
        let tls = args.tls.if_wanted(
            security::tls(&properties, protocol).map_err(in_file)?,
            protocol.has_tls,
        )?;
        Ok(Some(Self {
            bootstrap,
            tls,
            login,
            mechanism,
            warning,
        }))
    }
}

/// `[LISTENER://]HOST[:PORT],…`. As in Kafka's own client a listener may have any name.
fn parse_list(list: &str) -> Result<(Vec<Endpoint>, SecurityProtocol), Invalid> {
    let (mut endpoints, mut protocols) = (Vec::new(), Vec::new());
    for entry in unquoted(list)
        .split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
    {
        let (listener, address) = entry.split_once("://").unwrap_or(("", entry));
        if address.contains(['@', '?', '=']) {
            return Err(Invalid::new("a bootstrap list holds only hosts and ports")
                .hint("give a login with --user and --password"));
        }
        let mut dsn = Dsn::default();
        dsn.set_hosts(address.strip_suffix('/').unwrap_or(address))?;
        endpoints.push(dsn.endpoint(Some(DEFAULT_PORT))?);
        protocols.extend((!listener.is_empty()).then(|| SecurityProtocol::of_listener(listener)));
    }
    protocols.dedup();
    match (endpoints.as_slice(), protocols.as_slice()) {
        ([], _) => Err(Invalid::new("the bootstrap list is empty")),
        (_, [_, _, ..]) => Err(Invalid::new("the bootstrap list mixes security protocols")
            .hint("give only the listener that the application uses")),
        _ => Ok((endpoints, protocols.pop().unwrap_or_default())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probes::shared::database::display;

    #[test]
    fn reads_a_list_as_people_write_it() {
        for (list, servers, has_tls, has_sasl) in [
            ("kafka", "kafka:9092", false, false),
            (" 'a:1, b:2,'\n", "a:1,b:2", false, false),
            (
                "PLAINTEXT://a:1,PLAINTEXT_HOST://[::1]:2",
                "a:1,[::1]:2",
                false,
                false,
            ),
            ("SSL://a:1,b:2", "a:1,b:2", true, false),
            ("kafka+ssl://a:1/", "a:1", true, false),
            ("sasl_plaintext://a:1", "a:1", false, true),
            ("SASL_SSL://a:1,SASL_SSL://b:2", "a:1,b:2", true, true),
        ] {
            let (endpoints, protocol) = parse_list(list).unwrap();
            assert_eq!(
                (display(&endpoints, None), protocol),
                (servers.into(), SecurityProtocol { has_tls, has_sasl })
            );
        }
        for list in [
            "",
            ",",
            "a:x",
            "SSL://a:1,PLAINTEXT://a:2",
            "kafka://u:p@a:1",
            "PLAINTEXT://:9092",
            "a:1/x",
        ] {
            assert!(parse_list(list).is_err(), "{list}");
        }
    }
}
