//! Lets concurrent callers share one trip to the database.

use tokio::sync::{mpsc, oneshot};

use crate::error::{Error, Result};

/// Before a batch, other requests get this many turns in which to join it. They take time only on a server that is
/// short of CPU, which is when fewer trips matter.
const TURNS_GIVEN: usize = 4;

/// Work that is cheaper in bulk.
pub trait Batch: Send + 'static {
    type Input: Send + 'static;
    type Output: Send + 'static;
    const MOST: usize;

    /// Returns one output for each input, in order.
    fn run(&mut self, inputs: Vec<Self::Input>) -> impl Future<Output = Result<Vec<Self::Output>>> + Send;
}

type Request<I, O> = (I, oneshot::Sender<Result<O>>);

/// Runs one batch at a time. A batch begins only after all of its callers have asked.
pub struct Batcher<I, O>(mpsc::UnboundedSender<Request<I, O>>);

impl<I: Send + 'static, O: Send + 'static> Batcher<I, O> {
    pub fn spawn<B: Batch<Input = I, Output = O>>(mut batch: B) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<Request<I, O>>();
        tokio::spawn(async move {
            while let Some(first) = receiver.recv().await {
                for _ in 0..TURNS_GIVEN {
                    tokio::task::yield_now().await;
                }
                let waiting = std::iter::once(first).chain(std::iter::from_fn(|| receiver.try_recv().ok()));
                let (inputs, replies): (Vec<I>, Vec<_>) =
                    waiting.filter(|(_, reply)| !reply.is_closed()).take(B::MOST).unzip();
                if inputs.is_empty() {
                    continue;
                }
                match batch.run(inputs).await {
                    Ok(outputs) => {
                        replies.into_iter().zip(outputs).for_each(|(reply, output)| _ = reply.send(Ok(output)))
                    }
                    Err(error) => replies.into_iter().for_each(|reply| _ = reply.send(Err(error.clone()))),
                }
            }
        });
        Self(sender)
    }

    pub async fn ask(&self, input: I) -> Result<O> {
        let (reply, answer) = oneshot::channel();
        self.0.send((input, reply)).map_err(|_| Error::unavailable())?;
        answer.await.map_err(|_| Error::unavailable())?
    }
}
