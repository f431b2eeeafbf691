//! `provenance.json`: what the results were made from, by what, and where.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use crate::spec::parameters;
use crate::sweep::Sweep;

pub fn describe(sweep: &Sweep) -> Result<String> {
    let (plan, spec) = (sweep.plan, &sweep.plan.spec);
    let defaults: BTreeMap<_, _> =
        parameters::all().iter().map(|parameter| (parameter.name, parameter.default)).collect();
    let runs: BTreeMap<_, _> = plan.runs.iter().map(|run| (&run.id, run.describe())).collect();
    let provenance = json!({
        "spec": { "path": spec.path.to_string_lossy(), "text": spec.text, "set": spec.overrides, "defaults": defaults, "runs": runs },
        "data": { "folder": sweep.folder.to_string_lossy(), "sets": plan.catalogue, "fingerprints": sweep.fingerprints() },
        "build": { "version": env!("CARGO_PKG_VERSION"), "hash": crate::files::build()?, "solver": perifuse::SOLVER },
        "machine": { "os": std::env::consts::OS, "architecture": std::env::consts::ARCH, "threads": rayon::current_num_threads() },
    });
    Ok(format!("{provenance:#}\n"))
}
