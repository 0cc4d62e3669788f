@"count$1" = global i32 0

declare i32 @"callee$1"(i32)

define i1 @"own$name"(i32 %x) {
  %small = icmp slt i32 %x, 7
  ret i1 %small
}

define i32 @calls(i32 %x) {
  %y = call i32 @"callee$1"(i32 %x)
  ret i32 %y
}

define i32 @loads() {
  %y = load i32, ptr @"count$1"
  ret i32 %y
}

define i32 @plain(i32 %x) {
  %y = add nsw i32 %x, 1
  ret i32 %y
}
