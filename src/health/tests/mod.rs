mod odd_objects;
mod rules;
mod scripts;
