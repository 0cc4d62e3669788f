; A function whose name begins with `keeps_` stays as it is.
declare void @work(i32, i32)
declare i32 @next()

define void @commuted(i32 %a, i32 %b) {
  %first = add i32 %a, %b
  %second = add nsw i32 %b, %a
  call void @work(i32 %first, i32 %second)
  ret void
}

define void @keeps_sum_that_promises_less(i32 %a, i32 %b) {
  %first = add nsw i32 %a, %b
  %second = add i32 %a, %b
  call void @work(i32 %first, i32 %second)
  ret void
}

define void @keeps_swapped_difference(i32 %a, i32 %b) {
  %first = sub i32 %a, %b
  %second = sub i32 %b, %a
  call void @work(i32 %first, i32 %second)
  ret void
}

define void @keeps_freezes(i32 %a, i32 %b) {
  %first = freeze i32 %a
  %second = freeze i32 %a
  call void @work(i32 %first, i32 %second)
  ret void
}

define i32 @back_edge_never_runs() {
entry:
  br label %trip
trip:
  %i = phi i32 [ 0, %entry ], [ %i.next, %test ]
  %value = phi i32 [ 0, %entry ], [ %value.next, %test ]
  %value.next = add i32 %value, 1
  %i.next = add i32 %i, 1
  %large = icmp sgt i32 %i.next, 22
  br i1 %large, label %overflow, label %test
test:
  %again = icmp slt i32 %i.next, 1
  br i1 %again, label %trip, label %exit
overflow:
  ret i32 -1
exit:
  ret i32 %value.next
}

define i32 @back_edge_ruled_out_by_a_range(i32 %x) {
entry:
  %n = and i32 %x, 1
  br label %trip
trip:
  %i = phi i32 [ 0, %entry ], [ %i.next, %test ]
  %value = phi i32 [ 0, %entry ], [ %value.next, %test ]
  %value.next = add i32 %value, 1
  %i.next = add i32 %i, 1
  %large = icmp sgt i32 %i.next, 22
  br i1 %large, label %overflow, label %test
test:
  %again = icmp slt i32 %i.next, %n
  br i1 %again, label %trip, label %exit
overflow:
  ret i32 -1
exit:
  ret i32 %value.next
}

define i32 @back_edge_runs() {
entry:
  br label %trip
trip:
  %i = phi i32 [ 0, %entry ], [ %i.next, %test ]
  %value = phi i32 [ 0, %entry ], [ %value.next, %test ]
  %value.next = add i32 %value, 1
  %i.next = add i32 %i, 1
  %large = icmp sgt i32 %i.next, 22
  br i1 %large, label %overflow, label %test
test:
  %again = icmp slt i32 %i.next, 2
  br i1 %again, label %trip, label %exit
overflow:
  ret i32 -1
exit:
  ret i32 %value.next
}

define i32 @difference_of_equals(i32 %a, i32 %b) {
entry:
  %same = icmp eq i32 %a, %b
  br i1 %same, label %yes, label %no
yes:
  %c = sub i32 %a, %b
  ret i32 %c
no:
  ret i32 poison
}

define i32 @keeps_difference_of_ordered(i32 noundef %a, i32 noundef %b) {
entry:
  %same = icmp ule i32 %a, %b
  br i1 %same, label %yes, label %no
yes:
  %c = sub i32 %a, %b
  ret i32 %c
no:
  ret i32 poison
}

define i32 @products_of_equals(i32 noundef %a, i32 noundef %b) {
entry:
  %same = icmp eq i32 %a, %b
  br i1 %same, label %yes, label %no
yes:
  %x = mul i32 %a, 7
  %y = mul i32 %b, 7
  %c = or i32 %x, %y
  ret i32 %c
no:
  ret i32 poison
}

define i32 @keeps_products_of_undef(i32 %a, i32 noundef %b) {
entry:
  %same = icmp eq i32 %a, %b
  br i1 %same, label %yes, label %no
yes:
  %x = mul i32 %a, 7
  %y = mul i32 %b, 7
  %c = or i32 %x, %y
  ret i32 %c
no:
  ret i32 poison
}

define i32 @keeps_equal_pointers(ptr noundef %a, ptr noundef %b) {
entry:
  %same = icmp eq ptr %a, %b
  br i1 %same, label %yes, label %no
yes:
  %c = load i32, ptr %b
  ret i32 %c
no:
  ret i32 poison
}

define i32 @twins_by_numbers(i32 noundef %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %odd = icmp ne i32 %j, %i
  br i1 %odd, label %skip, label %latch
skip:
  %far = call i32 @next()
  br label %latch
latch:
  %k = phi i32 [ %j, %body ], [ %far, %skip ]
  %i.next = add i32 %i, 1
  %j.next = add i32 %k, 1
  br label %header
exit:
  ret i32 %j
}

define i32 @keeps_twins_that_part(i32 noundef %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %odd = icmp ne i32 %j, %i
  br i1 %odd, label %skip, label %latch
skip:
  %far = call i32 @next()
  br label %latch
latch:
  %k = phi i32 [ %j, %body ], [ %far, %skip ]
  %i.next = add i32 %i, 1
  %j.next = add i32 %k, 2
  br label %header
exit:
  ret i32 %j
}

define i32 @twins_by_ranges(i3 noundef %n) {
entry:
  %m = zext i3 %n to i32
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %more = icmp slt i32 %i, %m
  br i1 %more, label %body, label %exit
body:
  %odd = icmp sgt i32 %j, 9
  br i1 %odd, label %skip, label %latch
skip:
  %far = call i32 @next()
  br label %latch
latch:
  %k = phi i32 [ %j, %body ], [ %far, %skip ]
  %i.next = add i32 %i, 1
  %j.next = add i32 %k, 1
  br label %header
exit:
  ret i32 %j
}

define i32 @keeps_twins_that_ranges_part(i3 noundef %n) {
entry:
  %m = zext i3 %n to i32
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %more = icmp slt i32 %i, %m
  br i1 %more, label %body, label %exit
body:
  %odd = icmp sgt i32 %j, 5
  br i1 %odd, label %skip, label %latch
skip:
  %far = call i32 @next()
  br label %latch
latch:
  %k = phi i32 [ %j, %body ], [ %far, %skip ]
  %i.next = add i32 %i, 1
  %j.next = add i32 %k, 1
  br label %header
exit:
  ret i32 %j
}

define i32 @twins_by_relations(i32 noundef %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %odd = icmp sge i32 %j, %n
  br i1 %odd, label %skip, label %latch
skip:
  %far = call i32 @next()
  br label %latch
latch:
  %k = phi i32 [ %j, %body ], [ %far, %skip ]
  %i.next = add i32 %i, 1
  %j.next = add i32 %k, 1
  br label %header
exit:
  ret i32 %j
}
