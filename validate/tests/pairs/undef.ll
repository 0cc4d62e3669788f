; Memory that still holds `undef` after a loop, and branches that depend on `undef`.

declare i1 @again()

define i32 @src_unwritten() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  br label %loop
loop:
  store i32 1, ptr %second
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  %value = load i32, ptr %pair
  ret i32 %value
}
define i32 @tgt_unwritten() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  br label %loop
loop:
  store i32 1, ptr %second
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  ret i32 undef
}
define i32 @bad_unwritten.1() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  br label %loop
loop:
  store i32 1, ptr %second
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  ret i32 poison
}

define i32 @src_written_inside() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  br label %loop
loop:
  store i32 1, ptr %pair
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  %value = load i32, ptr %pair
  ret i32 %value
}
define i32 @bad_written_inside.1() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  br label %loop
loop:
  store i32 1, ptr %pair
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  ret i32 undef
}

define i32 @src_written_before() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 1, ptr %pair
  br label %loop
loop:
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  %value = load i32, ptr %pair
  ret i32 %value
}
define i32 @bad_written_before.1() {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 1, ptr %pair
  br label %loop
loop:
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  ret i32 undef
}

define i8 @src_equal() {
entry:
  %test = icmp eq i8 undef, 0
  br i1 %test, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}
define i8 @tgt_equal() {
entry:
  br i1 undef, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @src_signed() {
entry:
  %test = icmp sgt i8 undef, 9
  br i1 %test, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}
define i8 @tgt_signed() {
entry:
  br i1 undef, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @src_always() {
entry:
  %test = icmp uge i8 undef, 0
  br i1 %test, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}
define i8 @bad_always.1() {
entry:
  br i1 undef, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @src_masked(i8 %mask) {
entry:
  %some = and i8 undef, %mask
  %test = icmp eq i8 %some, 0
  br i1 %test, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}
define i8 @tgt_masked(i8 %mask) {
entry:
  br i1 true, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}
define i8 @bad_masked.1(i8 %mask) {
entry:
  br i1 false, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

; The `freeze` gives a constant that only a comparison of the result names.
define i8 @src_cancelled(i64 %x) {
  %zero = xor i64 %x, %x
  %frozen = freeze i64 %zero
  %c = icmp ugt i64 %x, %frozen
  br i1 %c, label %then, label %else
then:
  ret i8 1
else:
  ret i8 2
}
define i8 @tgt_cancelled(i64 %x) {
  %c = icmp ugt i64 %x, 0
  br i1 %c, label %then, label %else
then:
  ret i8 1
else:
  ret i8 2
}
