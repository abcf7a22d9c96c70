mod total;
use total::total;

fn main() {
    assert_eq!(total(&[]), 0);
    assert_eq!(total(&[1, 2, 3]), 6);
    println!("ok");
}
