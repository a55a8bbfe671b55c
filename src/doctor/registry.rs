//! What the EKS API knows of the cluster, if this identity may ask.

use std::cell::OnceCell;

use super::Target;
use crate::eks::{Cluster, Eks};
use crate::error::{Error, Kind, Result};
use crate::sessions::{Session, Sessions};

pub struct Registry<'a> {
    pub target: &'a Target<'a>,
    /// The server's, if its address shows one, or else the identity's.
    pub region: Option<String>,
    eks: Option<Eks<'a>>,
    description: OnceCell<Result<Option<Cluster>>>,
}

impl<'a> Registry<'a> {
    pub fn new(sessions: &'a Sessions<'_>, session: &'a Session, target: &'a Target<'a>) -> Self {
        let region = target.server_region().or(session.region(sessions.plan).map(Into::into));
        let eks = region.as_ref().map(|region| Eks::new(sessions.aws(), region, &session.keys));
        Self { target, region, eks, description: OnceCell::new() }
    }

    /// The client, and the cluster's name.
    pub fn client(&self) -> Result<(&Eks<'a>, &str)> {
        // Each further call would wait out the same outage.
        if let Some(Err(outage)) = self.description.get()
            && outage.kind() == Kind::Network
        {
            return Err(outage.clone());
        }
        let unknown = || {
            Error::config("the cluster's name or region is not known")
                .remedy("Pass --cluster-name and --region.")
        };
        self.eks.as_ref().zip(self.target.cluster.as_deref()).ok_or_else(unknown)
    }

    /// `None` if the identity's account has no cluster of that name. EKS is asked at most once.
    pub fn description(&self) -> Result<Option<&Cluster>> {
        let outcome = self
            .description
            .get_or_init(|| self.client().and_then(|(eks, name)| eks.cluster(name)));
        outcome.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}
