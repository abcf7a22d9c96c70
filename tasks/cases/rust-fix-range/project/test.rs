mod factorial;
use factorial::factorial;

fn main() {
    assert_eq!(factorial(0), 1);
    assert_eq!(factorial(4), 24);
    assert_eq!(factorial(5), 120);
    println!("ok");
}
