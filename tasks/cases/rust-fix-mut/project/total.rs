pub fn total(values: &[i32]) -> i32 {
    let sum = 0;
    for value in values {
        sum += value;
    }
    sum
}
