//! The four requests that the probe makes, and their answers. Each has one version, which every Kafka since
//! 1.0 takes. No length in an answer is trusted: an array is read item by item, until the bytes run out.

use std::collections::BTreeMap;

use bytes::{Buf, BufMut};

use crate::net::Endpoint;

/// Far more than any cluster has.
const MAX_BROKERS: usize = 10_000;
const MAX_MECHANISMS: usize = 100;

pub struct Request {
    pub key: i16,
    pub version: i16,
    pub body: Vec<u8>,
}

pub const METADATA: (i16, i16) = (3, 4);

impl Request {
    pub fn api_versions() -> Self {
        Self {
            key: 18,
            version: 0,
            body: Vec::new(),
        }
    }

    pub fn sasl_handshake(mechanism: &str) -> Self {
        Self {
            key: 17,
            version: 1,
            body: string(mechanism),
        }
    }

    pub fn sasl_authenticate(message: &[u8]) -> Self {
        Self {
            key: 36,
            version: 0,
            body: with_length(message),
        }
    }

    pub fn metadata(topics: &[String]) -> Self {
        let mut body = (topics.len() as i32).to_be_bytes().to_vec();
        body.extend(topics.iter().flat_map(|topic| string(topic)));
        let allow_auto_topic_creation = false;
        body.put_u8(allow_auto_topic_creation.into());
        Self {
            key: METADATA.0,
            version: METADATA.1,
            body,
        }
    }

    pub fn encode(&self, correlation_id: i32) -> Vec<u8> {
        let mut message = Vec::new();
        message.put_i16(self.key);
        message.put_i16(self.version);
        message.put_i32(correlation_id);
        message.extend(string("waitfor"));
        message.extend(&self.body);
        with_length(&message)
    }
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as i16).to_be_bytes(), text.as_bytes()].concat()
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as i32).to_be_bytes(), bytes].concat()
}

/// The rest of an answer. Each method gives `None` if it is malformed.
pub struct Reader<'a>(&'a [u8]);

pub trait Answer: Sized {
    fn read(reader: &mut Reader<'_>) -> Option<Self>;

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        Self::read(&mut reader).filter(|_| reader.0.is_empty())
    }
}

impl<'a> Reader<'a> {
    fn i16(&mut self) -> Option<i16> {
        self.0.try_get_i16().ok()
    }

    fn i32(&mut self) -> Option<i32> {
        self.0.try_get_i32().ok()
    }

    /// A length of -1 is null, which is read as empty.
    fn bytes(&mut self, length: i32) -> Option<&'a [u8]> {
        self.0.split_off(
            ..if length == -1 {
                0
            } else {
                length.try_into().ok()?
            },
        )
    }

    fn string(&mut self) -> Option<String> {
        let length = self.i16()?;
        String::from_utf8(self.bytes(length.into())?.into()).ok()
    }

    fn each(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        (0..u32::try_from(self.i32()?).ok()?).try_for_each(|_| item(self))
    }

    fn skip_numbers(&mut self) -> Option<()> {
        self.each(|reader| reader.i32().map(drop))
    }
}

pub struct ApiVersions {
    pub error: i16,
    /// The oldest and the newest version of the metadata request. A controller has none.
    pub metadata: Option<(i16, i16)>,
}

impl Answer for ApiVersions {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let (error, mut metadata) = (reader.i16()?, None);
        reader.each(|reader| {
            let (key, versions) = (reader.i16()?, (reader.i16()?, reader.i16()?));
            if key == METADATA.0 {
                metadata = Some(versions);
            }
            Some(())
        })?;
        Some(Self { error, metadata })
    }
}

pub struct SaslHandshake {
    pub error: i16,
    pub mechanisms: Vec<String>,
}

impl Answer for SaslHandshake {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let (error, mut mechanisms) = (reader.i16()?, Vec::new());
        reader.each(|reader| {
            mechanisms.push(reader.string()?);
            (mechanisms.len() <= MAX_MECHANISMS).then_some(())
        })?;
        Some(Self { error, mechanisms })
    }
}

pub struct SaslAuthenticate {
    pub error: i16,
    pub explanation: String,
    pub message: Vec<u8>,
}

impl Answer for SaslAuthenticate {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let (error, explanation, length) = (reader.i16()?, reader.string()?, reader.i32()?);
        Some(Self {
            error,
            explanation,
            message: reader.bytes(length)?.into(),
        })
    }
}

pub struct Metadata {
    pub cluster_id: String,
    /// The advertised `HOST:PORT` of each live broker, by its id.
    pub brokers: BTreeMap<i32, String>,
    pub topics: Vec<Topic>,
}

pub struct Topic {
    pub name: String,
    pub error: i16,
    /// Each partition's number and its leader, which is -1 for none.
    pub partitions: Vec<(i32, i32)>,
}

impl Answer for Metadata {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let (_throttle_time, mut brokers, mut topics) =
            (reader.i32()?, BTreeMap::new(), Vec::new());
        reader.each(|reader| {
            let (id, host, port, _rack) = (
                reader.i32()?,
                reader.string()?,
                reader.i32()?,
                reader.string()?,
            );
            brokers.insert(
                id,
                Endpoint::Tcp {
                    host,
                    port: port.try_into().ok()?,
                }
                .to_string(),
            );
            (brokers.len() <= MAX_BROKERS).then_some(())
        })?;
        let (cluster_id, _controller) = (reader.string()?, reader.i32()?);
        reader.each(|reader| {
            topics.push(Topic::read(reader)?);
            (topics.len() <= u16::MAX.into()).then_some(())
        })?;
        Some(Self {
            cluster_id,
            brokers,
            topics,
        })
    }
}

impl Answer for Topic {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let (error, name, _is_internal) = (reader.i16()?, reader.string()?, reader.bytes(1)?);
        let mut partitions = Vec::new();
        reader.each(|reader| {
            let (_error, number, leader) = (reader.i16()?, reader.i32()?, reader.i32()?);
            partitions.push((number, leader));
            // The replicas, and those that are in sync.
            reader.skip_numbers().and(reader.skip_numbers())
        })?;
        Some(Self {
            name,
            error,
            partitions,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv6_address_gets_its_brackets() {
        let broker = [
            &[0; 4][..],
            &string("::1"),
            &9092i32.to_be_bytes(),
            &string(""),
        ]
        .concat();
        let answer = [&[0; 7][..], &[1], &broker, &[0; 10]].concat();
        assert_eq!(Metadata::decode(&answer).unwrap().brokers[&0], "[::1]:9092");
    }

    #[test]
    fn a_declared_length_is_not_believed() {
        for length in [i32::MAX, i32::MIN, -1, 1] {
            let array = [[0; 4], length.to_be_bytes()].concat();
            assert!(Metadata::decode(&array).is_none());
            assert!(ApiVersions::decode(&array[2..]).is_none());
            assert!(SaslHandshake::decode(&array[2..]).is_none());
            assert_eq!(SaslAuthenticate::decode(&array).is_some(), length == -1);
        }
    }
}
