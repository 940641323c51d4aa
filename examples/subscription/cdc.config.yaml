version: 1
init: ../../fixtures
target: postgres
writer: { subscription: true }
