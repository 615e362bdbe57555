//! The API of `scripts/demo`: `demo-api PORT FILE` answers 503 until the file exists, then 200.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

fn main() -> io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    for stream in TcpListener::bind(format!("127.0.0.1:{}", arguments[1]))?.incoming() {
        let mut stream = stream?;
        BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .find(String::is_empty);
        let status = if Path::new(&arguments[2]).exists() {
            "200 OK"
        } else {
            "503 Service Unavailable"
        };
        // The client may have left.
        let _ = write!(
            stream,
            "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
        );
    }
    Ok(())
}
