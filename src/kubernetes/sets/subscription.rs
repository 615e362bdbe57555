//! One reader's place in a set.

use async_stream::stream;
use futures_util::Stream;
use tokio::sync::{mpsc, oneshot};

use super::messages::{ReadReply, ReadRequest, SetCommand, WantedNames};
use crate::kubernetes::error::ApiError;
use crate::kubernetes::watch::Change;

/// The way to reach the worker of a set. The worker ends when the last of these is dropped.
#[derive(Clone)]
pub(super) struct SetHandle<T> {
    pub commands: mpsc::UnboundedSender<SetCommand<T>>,
    pub wanted: WantedNames,
}

/// Receives the changes of one name from a shared watch.
pub struct Subscription<T> {
    set: SetHandle<T>,
    name: String,
    changes: mpsc::UnboundedReceiver<Result<Change<T>, ApiError>>,
}

impl<T> Subscription<T> {
    /// Subscribes to a name and then reads it. In that order, no change can fall between the two.
    pub(super) async fn start(set: SetHandle<T>, name: &str) -> (Self, ReadReply<T>) {
        let (change_sender, changes) = mpsc::unbounded_channel();
        let (reply, answer) = oneshot::channel();
        set.wanted.add_reader(name);
        let subscription = Self {
            set,
            name: name.to_owned(),
            changes,
        };
        let request = ReadRequest {
            name: name.to_owned(),
            reply,
        };
        subscription.send(SetCommand::Read(request, change_sender));
        (subscription, answer.await.unwrap_or(ReadReply::NotShared))
    }

    /// Yields every change since the subscription began. The first few may be older than the read,
    /// but they lead up to the present state.
    pub(in crate::kubernetes) fn changes(
        mut self,
    ) -> impl Stream<Item = Result<Change<T>, ApiError>> {
        stream! {
            self.send(SetCommand::Watch);
            while let Some(change) = self.changes.recv().await {
                yield change;
            }
        }
    }

    fn send(&self, command: SetCommand<T>) {
        // Sending fails only while the runtime shuts down.
        let _ = self.set.commands.send(command);
    }
}

impl<T> Drop for Subscription<T> {
    fn drop(&mut self) {
        self.set.wanted.remove_reader(&self.name);
        if self.set.wanted.count() == 0 {
            self.send(SetCommand::Idle);
        }
    }
}
