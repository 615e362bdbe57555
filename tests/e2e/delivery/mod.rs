//! The image, the chart and the examples.

mod access;
mod containers;
mod examples;
mod hooks;
mod image;
mod lifecycle;
mod released;
mod rendering;
mod reports;
mod wrong_values;

use crate::support::{helm, pod};
