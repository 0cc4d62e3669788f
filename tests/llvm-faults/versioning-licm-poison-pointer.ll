; wrong-result: opt-22 -S -passes=loop-versioning-licm
; If %count is 64 or more and %write is false, the original returns, and the result branches on poison.
define void @f(ptr %base, i64 %count, ptr %from, i1 noundef %write) {
entry:
  %index = shl i64 1, %count
  %to = getelementptr inbounds i32, ptr %base, i64 %index
  br label %loop
loop:
  %value = load i32, ptr %from, align 4
  br i1 %write, label %store, label %latch
store:
  store i32 0, ptr %to, align 4
  br label %latch
latch:
  br i1 true, label %end, label %loop
end:
  ret void
}
