// The same work as main.c and work.c.

#[cfg(not(own_flag))]
compile_error!("the project's own flags were lost");

#[inline(never)]
fn steps(mut number: u64) -> u64 {
    let mut steps = 0;
    while number != 1 {
        number = if number % 2 != 0 { 3 * number + 1 } else { number / 2 };
        steps += 1;
    }
    steps
}

fn main() {
    let count: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{}", (1..count).map(steps).sum::<u64>());
}
