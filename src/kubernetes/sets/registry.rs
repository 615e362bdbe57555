//! One set for each type and namespace, and reading a name through its set.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::mpsc;

use super::messages::{ReadReply, SetDefinition, WantedNames};
use super::naming::Naming;
use super::subscription::{SetHandle, Subscription};
use super::worker;
use crate::kubernetes::api::Api;
use crate::kubernetes::collection::Collection;
use crate::kubernetes::digest::Digest;
use crate::kubernetes::error::ApiError;
use crate::kubernetes::limits::turn_to_list;
use crate::manifest::kinds;

/// Up to this many names are cheap to follow one by one, which reads nothing but what was named.
const FEW_NAMES: usize = 8;

/// The sets of one caller in one cluster. Each is made when it is first read.
pub struct ObjectSets<T> {
    naming: Naming,
    /// How many names the caller follows, in all the sets together.
    total_names: usize,
    sets: Mutex<HashMap<Collection, SetHandle<T>>>,
}

/// A name to read. The first member of a collection gives its set the digest and the limit.
pub struct SetMember<'a, T> {
    /// All the objects of the type in the namespace.
    pub collection: &'a Collection,
    pub name: &'a str,
    /// How many names the caller follows in this collection, this one included.
    pub names_in_collection: usize,
    pub digest: &'a Digest<T>,
    /// How long the caller waits for an answer.
    pub limit: Duration,
}

impl<T: Clone + Send + 'static> ObjectSets<T> {
    pub fn new(naming: Naming, total_names: usize) -> Self {
        Self {
            naming,
            total_names,
            sets: Mutex::default(),
        }
    }

    /// Gives `take` the objects that go by the member's name, as a request that starts after this
    /// call finds them, and returns the subscription to their changes.
    ///
    /// Returns `None` if the collection is not shared. The caller then lists and watches by name.
    pub async fn read(
        &self,
        api: Api<'_>,
        member: SetMember<'_, T>,
        mut take: impl FnMut(T),
    ) -> Result<Option<Subscription<T>>, ApiError> {
        if !self.is_worth_sharing(&member) {
            return Ok(None);
        }
        let (subscription, reply) =
            Subscription::start(self.set_of(api, &member), member.name).await;
        match reply {
            ReadReply::Listed(objects) => {
                for object in objects {
                    take(object);
                }
            }
            ReadReply::ReadByName => {
                let named = self.naming.select(member.collection, member.name);
                let _turn = turn_to_list().await;
                match api.list_all(&named, member.digest, take).await {
                    // The rights have been narrowed since the shared list.
                    Err(error) if error.denies_verb() => return Ok(None),
                    listed => listed?,
                };
            }
            ReadReply::NotShared => return Ok(None),
            ReadReply::Failed(error) => return Err(error),
        }
        Ok(Some(subscription))
    }

    fn is_worth_sharing(&self, member: &SetMember<'_, T>) -> bool {
        // Saving a few connections is no reason to be sent the Secrets of others.
        if member.collection.is_of(kinds::SECRET) {
            return member.names_in_collection > FEW_NAMES;
        }
        self.total_names > FEW_NAMES && member.names_in_collection > 1
    }

    fn set_of(&self, api: Api<'_>, member: &SetMember<'_, T>) -> SetHandle<T> {
        let mut sets = self.sets.lock().unwrap_or_else(PoisonError::into_inner);
        sets.entry(member.collection.clone())
            .or_insert_with(|| self.start_set(api, member))
            .clone()
    }

    /// The worker is a task of its own, because any one reader may give up at any moment.
    fn start_set(&self, api: Api<'_>, member: &SetMember<'_, T>) -> SetHandle<T> {
        let definition = SetDefinition {
            collection: member.collection.clone(),
            naming: self.naming,
            digest: member.digest.clone(),
            expected_names: member.names_in_collection,
            limit: member.limit,
        };
        let (commands, inbox) = mpsc::unbounded_channel();
        let wanted = WantedNames::default();
        let cluster = api.cluster.clone();
        tokio::spawn(worker::run(cluster, definition, wanted.clone(), inbox));
        SetHandle { commands, wanted }
    }
}
