/* tla/twopc/TwoPhase.tla for Spin, with N participants (spin -DN=9, at most 10).
 *
 * It is written to be as fast and as small in Spin as we know how: one process,
 * one d_step for each action, and the same eight bytes of state as
 * model/twophase. So it has exactly the spec's states and steps. */

short willing;   /* prepared or committed */
short finished;  /* committed or aborted */
short counted;
short votes;

#define ALL          ((1 << N) - 1)
#define COORDINATOR  (1 << N)
#define WORKING(n)   (!((willing | finished) & (n)))
#define COMMITTED(n) (willing & finished & (n))
#define ABORTED(n)   (~willing & finished & (n))

/* Only the steps that finish a node can break Agreement. */
#define AGREEMENT assert(!COMMITTED(ALL) || !ABORTED(ALL))
#define COMMIT(n) willing = willing | (n); finished = finished | (n); AGREEMENT
#define ABORT(n)  willing = willing & ~(n); finished = finished | (n); AGREEMENT

/* CountVote, Prepare, Refuse, ObeyCommit and ObeyAbort. */
#define PARTICIPANT(p) \
	:: d_step { WORKING(COORDINATOR) && (votes & p) -> counted = counted | p } \
	:: d_step { WORKING(p) -> willing = willing | p; votes = votes | p } \
	:: d_step { WORKING(p) -> ABORT(p) } \
	:: d_step { COMMITTED(COORDINATOR) -> COMMIT(p) } \
	:: d_step { ABORTED(COORDINATOR) -> ABORT(p) }

active proctype TwoPhase() {
	do
	:: d_step { WORKING(COORDINATOR) && counted == ALL -> COMMIT(COORDINATOR) }
	:: d_step { WORKING(COORDINATOR) -> ABORT(COORDINATOR) }
	PARTICIPANT(1)
#if N > 1
	PARTICIPANT(2)
#endif
#if N > 2
	PARTICIPANT(4)
#endif
#if N > 3
	PARTICIPANT(8)
#endif
#if N > 4
	PARTICIPANT(16)
#endif
#if N > 5
	PARTICIPANT(32)
#endif
#if N > 6
	PARTICIPANT(64)
#endif
#if N > 7
	PARTICIPANT(128)
#endif
#if N > 8
	PARTICIPANT(256)
#endif
#if N > 9
	PARTICIPANT(512)
#endif
	od
}
