package catalog

import "github.com/lockstep/lockstep/internal/tla/mirror"

func init() {
	registerMirror("cmh-abort", mirror.Mirror{New: named("cmh", Settings{"rounds": 2})})
	registerMirror("cmh-timeout", mirror.Mirror{New: named("cmh", Settings{"aborts": 0, "timeouts": 1})})
	registerMirror("cmh-retry", mirror.Mirror{New: named("cmh", Settings{"aborts": 0, "retries": 1, "liveness": 1})})
	registerMirror("cmh-upgrade", mirror.Mirror{New: named("cmh", Settings{"shape": 1, "liveness": 1})})
	registerMirror("cmh-queue", mirror.Mirror{New: named("cmh", Settings{"n": 3, "shape": 2, "aborts": 0, "liveness": 1})})
	registerMirror("cmh-three", mirror.Mirror{New: named("cmh", Settings{"n": 3}), Large: true})
	registerMirror("cmh-loss", mirror.Mirror{New: named("cmh", Settings{"aborts": 0, "losses": 1, "liveness": 1}), Large: true})
	registerMirror("cmh-site-crash", mirror.Mirror{New: named("cmh", Settings{"aborts": 0, "crashes": 1, "crashing": 2, "liveness": 1}), Large: true})
	registerMirror("cmh-home-crash", mirror.Mirror{New: named("cmh", Settings{"aborts": 0, "crashes": 1, "crashing": 1}), Large: true})
	registerMirror("cmh-million", mirror.Mirror{New: named("cmh", Settings{"n": 3, "aborts": 2, "crashes": 1, "crashing": 2}), Large: true})
	registerMirror("cmh-plain-static", mirror.Mirror{New: named("cmh-plain", Settings{"aborts": 0, "liveness": 1})})
	registerMirror("cmh-plain-phantom", mirror.Mirror{New: named("cmh-plain", nil)})
	registerMirror("cmh-plain-lost-probes", mirror.Mirror{New: named("cmh-plain", Settings{"aborts": 0, "losses": 2, "liveness": 1})})
	registerMirror("central-ring", mirror.Mirror{New: named("central", Settings{"n": 3, "aborts": 0})})
	registerMirror("central-upgrade", mirror.Mirror{New: named("central", Settings{"shape": 1, "aborts": 0, "liveness": 1})})
	registerMirror("central-abort", mirror.Mirror{New: named("central", nil), Large: true})
	registerMirror("central-loss", mirror.Mirror{New: named("central", Settings{"aborts": 0, "losses": 1, "liveness": 1}), Large: true})
	registerMirror("central-crash", mirror.Mirror{New: named("central", Settings{"aborts": 0, "crashes": 1, "crashing": 3, "liveness": 1}), Large: true})
	registerMirror("central-plain-phantom", mirror.Mirror{New: named("central-plain", nil)})
}
