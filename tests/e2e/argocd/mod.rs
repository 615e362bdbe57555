//! The chart, the examples and the advice of docs/argocd.md, under a real Argo CD.

mod examples;
mod ordering;
mod three_tier;
