declare void @work()
declare i1 @flip()

; On the outer back edge n > 0 is known, so the inner loop's guard could go. The nest would not be perfect then.
define void @not_in_a_nest(ptr %sums, i32 %n) {
entry:
  br label %outer
outer:
  %j = phi i32 [ 0, %entry ], [ %next_j, %outer_latch ]
  %place = getelementptr i32, ptr %sums, i32 %j
  %old = load i32, ptr %place
  %runs = icmp sgt i32 %n, 0
  br i1 %runs, label %preheader, label %after_inner
preheader:
  br label %inner
inner:
  %i = phi i32 [ 0, %preheader ], [ %next_i, %inner ]
  %partial = phi i32 [ %old, %preheader ], [ %more, %inner ]
  %more = add i32 %partial, %i
  %next_i = add nsw i32 %i, 1
  %inner_goes_on = icmp sgt i32 %n, %next_i
  br i1 %inner_goes_on, label %inner, label %after_inner
after_inner:
  %sum = phi i32 [ %old, %outer ], [ %more, %inner ]
  store i32 %sum, ptr %place
  %next_j = add nsw i32 %j, 1
  %outer_goes_on = icmp sgt i32 %n, %next_j
  br i1 %outer_goes_on, label %outer_latch, label %done
outer_latch:
  br label %outer
done:
  ret void
}

; The latch is copied. Where loops are kept, both copies go on to one new latch, which takes the loop's metadata.
define void @copied_latch() {
entry:
  br label %head
head:
  %c = call i1 @flip()
  %d = call i1 @flip()
  br i1 %c, label %side, label %latch
side:
  call void @work()
  br label %latch
latch:
  %again = phi i1 [ true, %side ], [ %d, %head ]
  call void @work()
  br i1 %again, label %head, label %done, !llvm.loop !0
done:
  ret void
}

; The path to the second test has an exit on it, which the loop would then have twice.
define void @not_past_an_exit() {
entry:
  br label %head
head:
  %c = call i1 @flip()
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %stop = call i1 @flip()
  br i1 %stop, label %done, label %second
second:
  br i1 %c, label %more, label %latch
more:
  call void @work()
  br label %latch
latch:
  br label %head
done:
  ret void
}

; Threading the first test would peel a trip.
define void @not_peeled() {
entry:
  br label %head
head:
  %again = phi i1 [ true, %entry ], [ %c, %body ]
  br i1 %again, label %body, label %done
body:
  %c = call i1 @flip()
  br label %head
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
