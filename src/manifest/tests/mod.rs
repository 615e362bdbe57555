mod catalogue;
mod chart_tables;
mod field_lines;
mod rights;
mod steps;
