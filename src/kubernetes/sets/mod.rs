//! Sets of objects under shared watches.
//!
//! Many named objects of one type and namespace form a set. One list and one watch serve all their
//! readers, so a thousand names do not take a thousand connections.
//!
//! A set is not a cache, and holds no objects. Every read is answered by a request that starts
//! after the read was asked for, and the reads that are asked for together share that request.
//! Objects that nobody asked for are skipped as soon as their names are known.
//!
//! Sharing is only ever an economy. If the collection may be listed or watched only by name, is
//! much larger than the set, or holds an object that cannot be read, each reader goes by name.

mod listing;
mod messages;
mod naming;
mod registry;
mod subscription;
mod watching;
mod worker;

pub use self::naming::Naming;
pub use self::registry::{ObjectSets, SetMember};
pub use self::subscription::Subscription;
