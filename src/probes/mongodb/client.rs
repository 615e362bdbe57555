//! One connection, which runs commands as `OP_MSG`. An answer is never parsed whole: only the fields that
//! are asked for are read, so its nesting costs nothing.

use bson::raw::cstr;
use bson::{RawBsonRef, RawDocument, RawDocumentBuf};
use bytes::BufMut;

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, READ_LIMIT, send};
use crate::probes::shared::wire;

const OP_MSG: u32 = 2013;
/// The length, two ids, the operation, the flags and the kind of section.
const HEADER_BYTES: usize = 21;

const UNAUTHORIZED: i64 = 13;
const AUTHENTICATION_FAILED: i64 = 18;
const MECHANISM_UNAVAILABLE: i64 = 334;
const USER_NOT_FOUND: i64 = 11;
/// Atlas has one code for all its refusals.
const ATLAS_ERROR: i64 = 8000;

pub struct MongodbClient {
    connection: Connection,
    request_id: u32,
}

impl MongodbClient {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            request_id: 0,
        }
    }

    /// The answer, if it is `ok`.
    pub async fn run(
        &mut self,
        database: &str,
        mut command: RawDocumentBuf,
    ) -> Result<RawDocumentBuf, Verdict> {
        self.request_id += 1;
        command.append(cstr!("$db"), database);
        let mut message = Vec::new();
        let length = (HEADER_BYTES + command.as_bytes().len()) as u32;
        [length, self.request_id, 0, OP_MSG, 0]
            .into_iter()
            .for_each(|field| message.put_u32_le(field));
        message.put_u8(0);
        message.extend(command.as_bytes());
        send(&mut self.connection, &message).await?;

        let start = wire::read_array(&mut self.connection).await?;
        let length = u32::from_le_bytes(start) as usize;
        if !(HEADER_BYTES..=READ_LIMIT).contains(&length) {
            return Err(wire::other_protocol(&start, "MongoDB's"));
        }
        let header: [u8; HEADER_BYTES - 4] = wire::read_array(&mut self.connection).await?;
        if header[4..12] != [self.request_id, OP_MSG].map(u32::to_le_bytes).concat() {
            return Err(wire::other_protocol(&start, "MongoDB's"));
        }
        let body = wire::read(&mut self.connection, length - HEADER_BYTES).await?;
        let answer = RawDocumentBuf::from_bytes(body).map_err(|_| malformed())?;
        check_ok(&answer)?;
        Ok(answer)
    }
}

pub fn check_ok(answer: &RawDocument) -> Result<(), Verdict> {
    // Else a field behind a broken one would seem to be missing.
    if answer.iter().any(|field| field.is_err()) {
        return Err(malformed());
    } else if number(answer, "ok").ok_or_else(malformed)? == 1 {
        return Ok(());
    }
    let words = quote(answer.get_str("errmsg").unwrap_or("the command failed"));
    Err(match number(answer, "code") {
        Some(UNAUTHORIZED) => Verdict::misconfigured(Reason::Forbidden, words),
        Some(AUTHENTICATION_FAILED | MECHANISM_UNAVAILABLE | USER_NOT_FOUND) => {
            Verdict::misconfigured(Reason::Auth, words)
        }
        Some(ATLAS_ERROR) if words.contains("auth") => Verdict::misconfigured(Reason::Auth, words),
        _ => Verdict::not_yet(Reason::Status, words),
    })
}

fn number(document: &RawDocument, key: &str) -> Option<i64> {
    match document.get(key).ok()?? {
        RawBsonRef::Double(number) => Some(number as i64),
        RawBsonRef::Int32(number) => Some(number.into()),
        RawBsonRef::Int64(number) => Some(number),
        RawBsonRef::Boolean(value) => Some(value.into()),
        _ => None,
    }
}

/// The strings of an array, if there is one.
pub fn strings<'a>(
    document: &'a RawDocument,
    key: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    document
        .get_array(key)
        .into_iter()
        .flatten()
        .map_while(|item| item.ok()?.as_str())
}

pub fn malformed() -> Verdict {
    Verdict::not_yet(Reason::Protocol, "the server's answer is malformed")
}
