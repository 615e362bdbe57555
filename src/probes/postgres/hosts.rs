//! The hosts of a connection string, with libpq's variables and defaults for what it leaves out.

use std::path::PathBuf;

use crate::base::invalid::Invalid;
use crate::dsn::Dsn;
use crate::inputs::Inputs;
use crate::net::Endpoint;

const DEFAULT_PORT: u16 = 5432;
/// Where Debian's and Red Hat's builds put the socket, and where the others do.
const SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";

/// One of the hosts that a connection string lists.
pub struct HostEntry {
    /// Where to connect: the host's `hostaddr` if it has one, or else the host itself.
    pub endpoint: Endpoint,
    /// The name in its certificate and in the password file.
    pub name: String,
    pub port: u16,
}

impl HostEntry {
    fn new(host: String, port: u16, hostaddr: Option<&str>) -> Self {
        let address = hostaddr.unwrap_or(&host);
        let is_socket_folder = address.starts_with('/') && !address.contains("/.s.PGSQL.");
        let endpoint = if is_socket_folder {
            Endpoint::Unix(PathBuf::from(address).join(format!(".s.PGSQL.{port}")))
        } else {
            Endpoint::new(address, port)
        };
        // A socket's folder is no name for a server that `hostaddr` reaches over TCP.
        let name = if host.starts_with('/') && !endpoint.is_socket() {
            endpoint.host().into()
        } else {
            host
        };
        Self {
            endpoint,
            name,
            port,
        }
    }
}

/// The hosts to try, in order. `hostaddr` is that parameter's list, with an address for each host.
pub fn read(
    dsn: &mut Dsn,
    hostaddr: Option<&str>,
    inputs: &Inputs,
) -> Result<Vec<HostEntry>, Invalid> {
    set_defaults(dsn, hostaddr, inputs)?;
    let addresses = parse_hostaddr(hostaddr.unwrap_or_default())?;
    if !addresses.is_empty() && addresses.len() != dsn.hosts.len() {
        return Err(Invalid::new(
            "the numbers of hosts and of hostaddr values differ",
        ));
    }
    let mut entries = Vec::new();
    for (index, (host, port)) in dsn.servers(Some(DEFAULT_PORT))?.into_iter().enumerate() {
        let address = addresses.get(index).map(String::as_str);
        entries.push(HostEntry::new(host, port, address));
    }
    Ok(entries)
}

/// Gives `dsn` the hosts and the ports that it lacks.
fn set_defaults(dsn: &mut Dsn, hostaddr: Option<&str>, inputs: &Inputs) -> Result<(), Invalid> {
    // These are put back at the end, since they win over any ports in `PGHOST`.
    let own_ports = std::mem::take(&mut dsn.ports);
    if own_ports.is_empty()
        && let Some(ports) = inputs.variable("PGPORT")
    {
        dsn.set_ports(&ports)
            .map_err(|problem| problem.about("PGPORT"))?;
    }
    if dsn.hosts.is_empty() {
        dsn.check_default_host_is_meant()?;
        let hosts = inputs
            .server_variable("PGHOST")
            .or_else(|| hostaddr.map(String::from))
            .unwrap_or_else(|| SOCKET_FOLDERS.into());
        dsn.set_hosts(&hosts)
            .map_err(|problem| problem.about("PGHOST"))?;
    }
    if dsn.hosts.is_empty() {
        return Err(Invalid::new("PGHOST is blank"));
    }
    if !own_ports.is_empty() {
        dsn.ports = own_ports;
    }
    Ok(())
}

fn parse_hostaddr(list: &str) -> Result<Vec<String>, Invalid> {
    let mut parsed = Dsn::default();
    parsed
        .set_hosts(list)
        .map_err(|problem| problem.about("hostaddr"))?;
    Ok(parsed.hosts)
}
