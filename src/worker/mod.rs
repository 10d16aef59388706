//! The Web Worker: it owns every table, and does all parsing and simulating.

mod file;

use crate::engine::Server;
use crate::protocol::{FileToOpen, Reply, Request};
use crate::wire;
use js_sys::{Array, Date, Uint8Array};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageChannel, MessageEvent, MessagePort};

/// Milliseconds of simulation between looks at the inbox, and between reports of progress.
const SLICE_MS: f64 = 10.0;
const REPORT_MS: f64 = 60.0;

struct Worker {
    server: Server,
    /// The request whose run is in progress.
    running: Option<u32>,
    reported_at: f64,
    /// A message to itself yields to the inbox without `setTimeout`'s delay.
    resume: MessagePort,
    will_resume: bool,
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(ticket: u32, reply: &Reply, bytes: &[u8]) {
    let bytes = Uint8Array::from(bytes);
    let message = wire::pack(ticket, reply, &bytes);
    scope().post_message_with_transfer(&message, &Array::of1(&bytes.buffer())).unwrap_throw();
}

/// Runs the page's worker.
pub fn main() {
    console_error_panic_hook::set_once();
    let channel = MessageChannel::new().unwrap_throw();
    let worker = Worker {
        server: Server::default(),
        running: None,
        reported_at: 0.0,
        resume: channel.port2(),
        will_resume: false,
    };
    let worker = Rc::new(RefCell::new(worker));
    let resumed = worker.clone();
    let on_resume = Closure::<dyn FnMut()>::new(move || resumed.borrow_mut().simulate());
    channel.port1().set_onmessage(Some(on_resume.into_js_value().unchecked_ref()));
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        if let Some((ticket, request, files)) = wire::unpack(&event.data()) {
            worker.borrow_mut().receive(ticket, request, &files.unchecked_into());
        }
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(wire::READY, &Reply::Done, &[]);
}

impl Worker {
    fn receive(&mut self, ticket: u32, request: Request, files: &Array) {
        if matches!(
            request,
            Request::Run(_)
                | Request::Measure(_)
                | Request::Refine(..)
                | Request::Sample(_)
                | Request::Forecast(..)
                | Request::Cancel
        ) && let Some(replaced) = self.running.take()
        {
            post(replaced, &Reply::Cancelled, &[]);
        }
        let mut read = |position: usize, wanted: &FileToOpen| {
            let progress = |done: f64| post(ticket, &Reply::Progress(done.into()), &[]);
            file::read(files.get(position as u32).unchecked_into(), wanted, progress)
        };
        match self.server.handle(request, &mut read) {
            (Reply::Progress(_), _) => {
                self.running = Some(ticket);
                self.resume_soon();
            }
            (reply, bytes) => post(ticket, &reply, &bytes),
        }
    }

    fn resume_soon(&mut self) {
        if !std::mem::replace(&mut self.will_resume, true) {
            self.resume.post_message(&JsValue::NULL).unwrap_throw();
        }
    }

    fn simulate(&mut self) {
        self.will_resume = false;
        let Some(ticket) = self.running else { return };
        let began = Date::now();
        let reply = loop {
            let reply = self.server.advance();
            if !matches!(reply, Reply::Progress(_)) {
                self.running = None;
                return post(ticket, &reply, &[]);
            }
            if Date::now() - began >= SLICE_MS {
                break reply;
            }
        };
        if began - self.reported_at >= REPORT_MS {
            self.reported_at = began;
            post(ticket, &reply, &[]);
        }
        self.resume_soon();
    }
}
