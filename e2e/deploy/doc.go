// Package deploy tests the owner's way in: the real SAM CLI deploys the template
// to MiniStack, an AWS emulator that enforces IAM and runs the built functions.
//
// Each test is one story, with a checkout and a stack of its own. They see only
// what a user can: the commands, the endpoints, AWS's APIs and pkg/. The
// harness_ files hold what they share.
//
//	make test-deploy
//	make test-deploy ARGS='-run Upgrade'
package deploy
