//! The image, the chart and the examples.

mod access;
mod containers;
mod examples;
mod helm;
mod hooks;
mod image;
mod lifecycle;
mod pod;
mod released;
mod rendering;
mod reports;
mod wrong_values;
