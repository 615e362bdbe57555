//! Delay against requests, on logarithmic axes, as SVG.

use crate::noticing::Point;

fn x(requests_per_second: f64) -> f64 {
    80.0 + 600.0 * (requests_per_second / 0.1).log10() / 2.0
}

fn y(delay: f64) -> f64 {
    370.0 - 340.0 * (delay / 0.05).log10() / 200_f64.log10()
}

fn text(x: f64, y: f64, anchor: &str, colour: &str, words: impl std::fmt::Display) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}' fill='{colour}'>{words}</text>\n")
}

pub fn draw(points: &[Point]) -> String {
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 430' font-family='sans-serif' font-size='13'>\n\
         <rect width='720' height='430' fill='white'/>\n",
    );
    for tick in [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0] {
        svg += &format!(
            "<path d='M{:.0} 30V370M80 {:.0}H680' stroke='#e4e4e4'/>\n",
            x(tick),
            y(tick)
        );
        svg += &text(x(tick), 390.0, "middle", "#555", tick);
        svg += &text(72.0, y(tick) + 4.0, "end", "#555", format!("{tick} s"));
    }
    svg += &text(380.0, 416.0, "middle", "#222", "Requests a second");
    svg += &text(20.0, 18.0, "start", "#222", "Mean delay in noticing");
    for point in points {
        let (x, y) = (x(point.requests_per_second), y(point.mean_delay));
        // Ours are labelled below and the others above, since they lie close together.
        let (colour, label) = match point.tool.starts_with("waitfor") {
            true => ("#0b62c4", (x - 8.0, y + 16.0, "end")),
            false => ("#666", (x + 8.0, y - 8.0, "start")),
        };
        svg += &format!("<circle cx='{x:.0}' cy='{y:.0}' r='5' fill='{colour}'/>\n");
        svg += &text(label.0, label.1, label.2, colour, point.tool);
    }
    svg + "</svg>\n"
}
