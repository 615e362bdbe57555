//! One connection, which runs commands as `OP_MSG`.
//!
//! An answer is never parsed whole: only the fields that are asked for are read, so its nesting
//! costs nothing.

use bson::raw::cstr;
use bson::{RawBsonRef, RawDocument, RawDocumentBuf};
use bytes::{Buf, BufMut};

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, READ_LIMIT, send};
use crate::probes::shared::wire;

const OP_MSG: u32 = 2013;
const LENGTH_BYTES: usize = 4;
/// A header has the length, two ids, the operation, the flags and the kind of the first section.
const HEADER_BYTES: usize = LENGTH_BYTES + 4 + 4 + 4 + 4 + 1;
/// The kind of section that holds a single document.
const BODY_SECTION: u8 = 0;

// The codes of a command's errors.
const USER_NOT_FOUND: i64 = 11;
const UNAUTHORIZED: i64 = 13;
const AUTHENTICATION_FAILED: i64 = 18;
const MECHANISM_UNAVAILABLE: i64 = 334;
/// Atlas has one code for all its refusals.
const ATLAS_ERROR: i64 = 8000;

/// A connection to one server, on which each command is answered before the next is sent.
pub struct MongodbClient {
    connection: Connection,
    /// The number of the last request.
    request_id: u32,
}

impl MongodbClient {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            request_id: 0,
        }
    }

    /// Runs `command` in `database`. An answer that is not `ok` becomes a verdict.
    pub async fn run(
        &mut self,
        database: &str,
        mut command: RawDocumentBuf,
    ) -> Result<RawDocumentBuf, Verdict> {
        command.append(cstr!("$db"), database);
        self.send_request(&command).await?;
        let answer = self.read_answer().await?;
        check_ok(&answer)?;
        Ok(answer)
    }

    async fn send_request(&mut self, command: &RawDocument) -> Result<(), Verdict> {
        self.request_id += 1;
        let length = HEADER_BYTES + command.as_bytes().len();
        let response_to = 0;
        let flags = 0;
        let mut message = Vec::new();
        message.put_u32_le(length as u32);
        message.put_u32_le(self.request_id);
        message.put_u32_le(response_to);
        message.put_u32_le(OP_MSG);
        message.put_u32_le(flags);
        message.put_u8(BODY_SECTION);
        message.extend(command.as_bytes());
        send(&mut self.connection, &message).await
    }

    async fn read_answer(&mut self) -> Result<RawDocumentBuf, Verdict> {
        let start = wire::read_array(&mut self.connection).await?;
        let not_mongodb = || wire::other_protocol(&start, "MongoDB's");
        let length = u32::from_le_bytes(start) as usize;
        if !(HEADER_BYTES..=READ_LIMIT).contains(&length) {
            return Err(not_mongodb());
        }
        let header: [u8; HEADER_BYTES - LENGTH_BYTES] =
            wire::read_array(&mut self.connection).await?;
        let mut fields = header.as_slice();
        let _answer_id = fields.get_u32_le();
        let response_to = fields.get_u32_le();
        let operation = fields.get_u32_le();
        if response_to != self.request_id || operation != OP_MSG {
            return Err(not_mongodb());
        }
        let body = wire::read(&mut self.connection, length - HEADER_BYTES).await?;
        RawDocumentBuf::from_bytes(body).map_err(|_| malformed())
    }
}

/// Checks that an answer is well-formed, and that its command has succeeded.
pub fn check_ok(answer: &RawDocument) -> Result<(), Verdict> {
    // A field that follows a broken one would seem to be missing, so all must be sound.
    if answer.iter().any(|field| field.is_err()) {
        return Err(malformed());
    }
    match number(answer, "ok") {
        Some(1) => Ok(()),
        Some(_) => Err(classify_error(answer)),
        None => Err(malformed()),
    }
}

fn classify_error(answer: &RawDocument) -> Verdict {
    let message = quote(answer.get_str("errmsg").unwrap_or("the command failed"));
    match number(answer, "code") {
        Some(UNAUTHORIZED) => Verdict::misconfigured(Reason::Forbidden, message),
        Some(AUTHENTICATION_FAILED | MECHANISM_UNAVAILABLE | USER_NOT_FOUND) => {
            Verdict::misconfigured(Reason::Auth, message)
        }
        Some(ATLAS_ERROR) if message.contains("auth") => {
            Verdict::misconfigured(Reason::Auth, message)
        }
        _ => Verdict::not_yet(Reason::Status, message),
    }
}

/// The field `key` as a number, whichever of BSON's types the server has used for it.
fn number(document: &RawDocument, key: &str) -> Option<i64> {
    match document.get(key).ok()?? {
        RawBsonRef::Double(number) => Some(number as i64),
        RawBsonRef::Int32(number) => Some(number.into()),
        RawBsonRef::Int64(number) => Some(number),
        RawBsonRef::Boolean(value) => Some(value.into()),
        _ => None,
    }
}

/// The items of the array `key`, up to the first that is not a string. A missing array has none.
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
