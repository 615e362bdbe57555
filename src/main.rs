fn main() {
    std::process::exit(waitfor::main())
}
