//! The page's end of the line to one worker. Each trace gets a new worker, because WebAssembly
//! memory never shrinks, and so that a bad file or a cancelled load cannot harm what is open.

use crate::model::{Error, Progress};
use crate::protocol::{Reply, Request};
use crate::wire;
use futures_channel::oneshot;
use js_sys::{Array, Uint8Array};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, Event, MessageEvent, Worker};

const STOPPED: &str = "The simulator stopped, most likely for lack of memory. \
    A shorter time window needs less, and the command-line tool can take larger traces.";
const NOT_LOADED: &str = "The simulator could not be loaded. Check the connection and try again, \
    or reload the page.";

/// A reply and its bulk data.
pub type Answer = (Reply, Vec<u8>);

struct Pending {
    answer: oneshot::Sender<Answer>,
    progress: Box<dyn Fn(Progress)>,
}

#[derive(Default)]
struct Line {
    ready: bool,
    /// Once the worker is gone: the reply to everything.
    ended: Option<Reply>,
    unsent: Vec<JsValue>,
    pending: BTreeMap<u32, Pending>,
    last_ticket: u32,
    on_death: Option<Box<dyn FnOnce(&'static str)>>,
}

impl Line {
    fn end(&mut self, reply: Reply) {
        for pending in std::mem::take(&mut self.pending).into_values() {
            _ = pending.answer.send((reply.clone(), Vec::new()));
        }
        self.ended = Some(reply);
    }

    fn die(&mut self, lacks_code: bool) {
        let cause = if lacks_code || !self.ready { NOT_LOADED } else { STOPPED };
        self.end(Reply::Failed(Error::input(cause)));
        if let Some(notify) = self.on_death.take() {
            notify(cause);
        }
    }
}

pub struct Client {
    worker: Worker,
    line: Rc<RefCell<Line>>,
    _handlers: [Closure<dyn FnMut(JsValue)>; 2],
}

impl Client {
    pub fn start() -> Rc<Client> {
        let worker = Worker::new(&script("worker_loader.js")).unwrap_throw();
        let line = Rc::new(RefCell::new(Line::default()));
        let (for_messages, for_errors, port) = (line.clone(), line.clone(), worker.clone());
        let on_message = Closure::new(move |event: JsValue| {
            receive(
                &mut for_messages.borrow_mut(),
                &port,
                &event.unchecked_into::<MessageEvent>().data(),
            );
        });
        let on_error = Closure::new(move |event: JsValue| {
            event.unchecked_ref::<Event>().prevent_default();
            // So `www/worker_loader.js` says of a part that it cannot fetch.
            let lacks_code = |error: &ErrorEvent| error.message().contains("could not be fetched");
            for_errors.borrow_mut().die(event.dyn_ref().is_some_and(lacks_code));
        });
        worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        Rc::new(Client { worker, line, _handlers: [on_message, on_error] })
    }

    /// Sends at once, and gives the last reply.
    pub fn send(
        &self,
        request: &Request,
        files: &Array,
        progress: Box<dyn Fn(Progress)>,
    ) -> impl Future<Output = Answer> + use<> {
        let (answer, answered) = oneshot::channel();
        let mut line = self.line.borrow_mut();
        line.last_ticket += 1;
        let (ticket, message) = (line.last_ticket, wire::pack(line.last_ticket, request, files));
        line.pending.insert(ticket, Pending { answer, progress });
        match line.ended.clone() {
            Some(reply) => line.end(reply),
            None if line.ready => self.worker.post_message(&message).unwrap_throw(),
            None => line.unsent.push(message),
        }
        async move { answered.await.unwrap_or((Reply::Cancelled, Vec::new())) }
    }

    pub fn ask(&self, request: &Request) -> impl Future<Output = Answer> + use<> {
        self.send(request, &Array::new(), Box::new(|_| ()))
    }

    /// Sends a request whose reply does not matter.
    pub fn tell(&self, request: &Request) {
        drop(self.ask(request));
    }

    /// It is told the cause, and is not called after `terminate`. It must not use this client before it returns.
    pub fn on_death(&self, notify: impl FnOnce(&'static str) + 'static) {
        self.line.borrow_mut().on_death = Some(Box::new(notify));
    }

    pub fn has_ended(&self) -> bool {
        self.line.borrow().ended.is_some()
    }

    pub fn terminate(&self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
        self.line.borrow_mut().end(Reply::Cancelled);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.terminate();
    }
}

/// Beside `boot.js`, in the folder of this release.
pub fn script(name: &str) -> String {
    let boot = leptos::prelude::document().get_element_by_id("boot");
    let address = boot.and_then(|script| script.get_attribute("src")).unwrap_throw();
    address.replace("boot.js", name)
}

fn receive(line: &mut Line, worker: &Worker, message: &JsValue) {
    match wire::unpack(message) {
        Some((wire::READY, ..)) => {
            line.ready = true;
            for message in line.unsent.drain(..) {
                worker.post_message(&message).unwrap_throw();
            }
        }
        Some((ticket, Reply::Progress(done), _)) => {
            if let Some(pending) = line.pending.get(&ticket) {
                (pending.progress)(done);
            }
        }
        Some((ticket, reply, bytes)) => {
            if let Some(pending) = line.pending.remove(&ticket) {
                _ = pending.answer.send((reply, bytes.unchecked_into::<Uint8Array>().to_vec()));
            }
        }
        None => line.die(false),
    }
}
