//! Ways to make a service misbehave.

use super::refusal::{Outcome, Refusal, refusal};
use super::{Call, FakeAws, ModelledError, Service};
use crate::net::{Delivery, Response};

#[derive(Clone, Debug)]
pub enum Fault {
    Throttle,
    /// A 503.
    Unavailable,
    /// An error in the service's own format: status, code and message.
    Refuse(u16, &'static str, &'static str),
    Modelled(ModelledError),
    /// Accepts the request and never answers.
    Silence,
    HangUp,
    /// A reply that arrives a byte at a time, for ever.
    Trickle,
    /// A reply with no end.
    Flood,
    /// A 200 that holds a captive portal's page.
    Garbage,
    /// Bytes that are not HTTP.
    NotHttp,
    /// Exactly this reply.
    Reply(Response),
}

impl Fault {
    pub(super) fn outcome(self, service: Service) -> Outcome {
        let page = Response::text(200, "<html><body>Welcome to the guest network<br></html>");
        Ok(match self {
            Self::Throttle if service == Service::Sts => {
                Err(refusal(400, "Throttling", "Rate exceeded"))?
            }
            Self::Throttle => Err(refusal(429, "TooManyRequestsException", "Rate exceeded"))?,
            Self::Unavailable => Err(refusal(503, "ServiceUnavailable", "Try again later"))?,
            Self::Refuse(status, code, message) => Err(refusal(status, code, message))?,
            Self::Modelled(error) => Err(Refusal {
                reason: error.reason,
                ..refusal(error.status, error.code, error.message())
            })?,
            Self::Silence => page.delivered(Delivery::Never),
            Self::HangUp => page.delivered(Delivery::HangUp),
            Self::Trickle => page.delivered(Delivery::Trickle),
            Self::Flood => page.delivered(Delivery::Flood),
            Self::NotHttp => page.delivered(Delivery::BodyOnly),
            Self::Garbage => page,
            Self::Reply(response) => response,
        })
    }
}

#[derive(Default)]
pub(super) struct Faults {
    /// Each with the number of calls that it has yet to spoil.
    pending: Vec<(Service, Fault, usize)>,
    /// Each spoils every call of its own operation.
    errors: Vec<ModelledError>,
    held: Vec<Service>,
    replies_held: Vec<Service>,
}

impl Faults {
    pub fn holds(&self, service: Service) -> bool {
        self.held.contains(&service)
    }

    pub fn holds_replies(&self, service: Service) -> bool {
        self.replies_held.contains(&service)
    }

    pub fn take(&mut self, call: &Call) -> Option<Fault> {
        if let Some(error) = self.errors.iter().find(|error| error.action == call.action) {
            return Some(Fault::Modelled(*error));
        }
        let service = call.service;
        let mut pending = self.pending.iter_mut();
        let (_, fault, left) = pending.find(|(target, _, left)| *target == service && *left > 0)?;
        *left -= 1;
        Some(fault.clone())
    }
}

impl FakeAws {
    /// Spoils every call to `service` until [`Self::heal`].
    pub fn fail(&self, service: Service, fault: Fault) {
        self.fail_next(usize::MAX, service, fault);
    }

    pub fn fail_next(&self, calls: usize, service: Service, fault: Fault) {
        self.world().faults.pending.push((service, fault, calls));
    }

    /// Gives this error to every call of its operation, until [`Self::heal`].
    pub fn fail_with(&self, error: ModelledError) {
        self.world().faults.errors.push(error);
    }

    pub fn heal(&self) {
        let faults = &mut self.world().faults;
        faults.pending.clear();
        faults.errors.clear();
    }

    /// Records calls to `service` but answers none until [`Self::release`].
    pub fn hold(&self, service: Service) {
        self.world().faults.held.push(service);
    }

    /// Acts on calls to `service`, spending whatever works once, but sends no reply until [`Self::release`].
    pub fn hold_replies(&self, service: Service) {
        self.world().faults.replies_held.push(service);
    }

    pub fn release(&self) {
        let faults = &mut self.world().faults;
        faults.held.clear();
        faults.replies_held.clear();
    }
}
