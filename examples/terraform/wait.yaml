# The RBAC is a hook in the wave before the Job, and is deleted when the sync succeeds. Don't give it
# BeforeHookCreation: Argo CD can skip the Job if the first step of a sync deletes a hook.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wait-for-terraform
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: HookSucceeded
    argocd.argoproj.io/sync-wave: "0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wait-for-terraform
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: HookSucceeded
    argocd.argoproj.io/sync-wave: "0"
rules:
  - apiGroups: [infra.contrib.fluxcd.io]
    resources: [terraforms]
    resourceNames: [agent-core]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [agent-core-outputs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wait-for-terraform
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: HookSucceeded
    argocd.argoproj.io/sync-wave: "0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wait-for-terraform}
subjects:
  - {kind: ServiceAccount, name: wait-for-terraform}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wait-for-terraform
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "1"
spec:
  backoffLimit: 0
  # Beyond --timeout, since this deadline deletes the Pod and its log.
  activeDeadlineSeconds: 1920
  # A node drained during the wait does not fail the sync.
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - {type: DisruptionTarget, status: "True"}
      - action: FailJob
        onExitCodes: {operator: NotIn, values: [0]}
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: wait-for-terraform
      enableServiceLinks: false
      containers:
        - name: waitfor
          image: waitfor
          args:
            - --timeout=30m
            - k8s-condition
            - terraforms.infra.contrib.fluxcd.io
            # An argument of its own, so that Kustomize can rename it.
            - agent-core
            - --then
            - k8s-condition
            - secrets/agent-core-outputs
            - --for=key=endpoint
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
