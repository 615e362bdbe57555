//! A TCP proxy in front of a real server, which can misbehave.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream, UdpSocket};
use std::sync::Arc;
use std::thread;

use super::scripted::{Request, Scripted, reset, stay_silent};

/// What becomes of one connection. The numbers count bytes from the server.
#[derive(Clone, Debug)]
pub enum Fault {
    None,
    Cut(usize),
    Reset(usize),
    Stall(usize),
    /// Sends these bytes in place of the rest, and closes.
    Garbage(usize, Vec<u8>),
}

/// Lets a shared server appear late, or on a port that was chosen first.
pub fn forward(port: u16, backend: u16) -> Scripted {
    Scripted::on(port, move |_, client| {
        carry(client, backend, &Fault::None, || true)
    })
}

/// An HTTP proxy that takes a CONNECT for `authority` to `backend`, and closes on anything else.
pub fn tunnel(authority: &str, backend: u16) -> Scripted {
    let wanted = format!("CONNECT {authority} ");
    Scripted::start(move |_, mut client| {
        if Request::read(&client).is_some_and(|request| request.line.starts_with(&wanted)) {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            carry(client, backend, &Fault::None, || true);
        }
    })
}

/// Bytes from the server are dropped while `is_flowing` is false.
pub fn carry(mut client: TcpStream, backend: u16, fault: &Fault, is_flowing: impl Fn() -> bool) {
    let Ok(mut server) = TcpStream::connect(("127.0.0.1", backend)) else {
        return;
    };
    let _ = (client.set_nodelay(true), server.set_nodelay(true));
    let (mut from_client, mut to_server) =
        (client.try_clone().unwrap(), server.try_clone().unwrap());
    let upstream = thread::spawn(move || {
        let _ = std::io::copy(&mut from_client, &mut to_server);
        let _ = to_server.shutdown(Shutdown::Both);
    });
    let mut left = match fault {
        Fault::None => usize::MAX,
        Fault::Cut(at) | Fault::Reset(at) | Fault::Stall(at) | Fault::Garbage(at, _) => *at,
    };
    let mut buffer = [0; 16 << 10];
    while let Ok(count @ 1..) = server.read(&mut buffer[..left.min(16 << 10)]) {
        left -= count;
        if is_flowing() && client.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    match fault {
        Fault::Stall(_) if left == 0 => return stay_silent(client),
        Fault::Garbage(_, bytes) if left == 0 => drop(client.write_all(bytes)),
        _ => {}
    }
    let _ = client.shutdown(if matches!(fault, Fault::Reset(_)) {
        Shutdown::Read
    } else {
        Shutdown::Both
    });
    let _ = upstream.join();
    if matches!(fault, Fault::Reset(_)) {
        reset(client);
    }
}

/// As [`carry`], for UDP: a fault for each answer. It ends soon after the result is dropped.
pub fn carry_datagrams(
    port: u16,
    backend: u16,
    next_fault: impl Fn() -> Fault + Send + 'static,
) -> Arc<UdpSocket> {
    let (front, back) = (
        Arc::new(UdpSocket::bind(("127.0.0.1", port)).unwrap()),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    for socket in [&*front, &back] {
        socket.set_read_timeout(Some(super::millis(200))).unwrap();
    }
    let alive = Arc::downgrade(&front);
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Some(front) = alive.upgrade() {
            let Ok((length, client)) = front.recv_from(&mut buffer) else {
                continue;
            };
            let Ok(length) = back
                .send_to(&buffer[..length], ("127.0.0.1", backend))
                .and_then(|_| back.recv(&mut buffer))
            else {
                continue;
            };
            let answer = match next_fault() {
                Fault::None => buffer[..length].to_vec(),
                Fault::Cut(at) => buffer[..at.min(length)].to_vec(),
                Fault::Garbage(at, bytes) => [&buffer[..at.min(length)], &bytes].concat(),
                Fault::Reset(_) | Fault::Stall(_) => continue,
            };
            let _ = front.send_to(&answer, client);
        }
    });
    front
}
