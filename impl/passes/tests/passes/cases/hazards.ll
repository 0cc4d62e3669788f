; The first function is threaded. Each near miss differs from it in one hazard.

declare void @work()
declare void @lockstep() convergent
declare i1 @llvm.is.constant.i1(i1) convergent
declare void @once() #0
declare i32 @twice() returns_twice
declare void @use(ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare i32 @personality(...)

define void @plain(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @work()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_noduplicate(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @once()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_noduplicate_at_the_call(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @work() noduplicate
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_convergent(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @lockstep()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_into_convergent_code(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  br i1 %known, label %then, label %done
then:
  call void @lockstep()
  br label %done
done:
  ret void
}

; This call is convergent only so that it is not copied.
define void @into_a_test_for_constants(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  br i1 %known, label %then, label %done
then:
  %is_constant = call i1 @llvm.is.constant.i1(i1 %d)
  br label %done
done:
  ret void
}

define void @not_returns_twice(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  %r = call i32 @twice()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_assembly(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void asm sideeffect "here:", ""()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_alloca(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  %slot = alloca i8
  br i1 %known, label %then, label %done
then:
  call void @use(ptr %slot)
  br label %done
done:
  ret void
}

define void @not_token(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  %saved = call token @llvm.coro.save(ptr null)
  br i1 %known, label %then, label %done
then:
  %s = call i8 @llvm.coro.suspend(token %saved, i1 false)
  br label %done
done:
  ret void
}

define void @not_scope_declaration(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_optnone(i1 %c, i1 %d) noinline optnone {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_coroutine(i1 %c, i1 %d) presplitcoroutine {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_minsize(i1 %c, i1 %d) minsize {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @work()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @optsize(i1 %c, i1 %d) optsize {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @work()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

define void @not_optsize(i1 %c, i1 %d) optsize {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @work()
  call void @work()
  call void @work()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

; Only unwind edges may reach a pad.
define void @not_landing_pad(i1 %d) personality ptr @personality {
entry:
  invoke void @work() to label %next unwind label %pad
next:
  invoke void @work() to label %done unwind label %pad
pad:
  %known = phi i1 [ true, %entry ], [ %d, %next ]
  %caught = landingpad { ptr, i32 } cleanup
  br i1 %known, label %then, label %done
then:
  resume { ptr, i32 } %caught
done:
  ret void
}

; The normal edge of an invoke can move, with its result.
define i32 @after_invoke(i1 %c, i1 %d) personality ptr @personality {
entry:
  br i1 %c, label %side, label %join
side:
  %result = invoke i32 @personality() to label %join unwind label %pad
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  %value = phi i32 [ %result, %side ], [ 0, %entry ]
  br i1 %known, label %then, label %done
then:
  ret i32 %value
done:
  ret i32 1
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

define void @not_from_a_computed_goto(ptr %where, i1 %d) {
entry:
  indirectbr ptr %where, [label %join, label %side]
side:
  call void @use(ptr blockaddress(@not_from_a_computed_goto, %join))
  br label %join
join:
  %known = phi i1 [ true, %entry ], [ %d, %side ]
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

attributes #0 = { noduplicate }

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
