---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: NAME}
rules:
  - {apiGroups: [batch], resources: [jobs], resourceNames: [NAME-migrate], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: NAME}
subjects:
  - {kind: ServiceAccount, name: NAME}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: NAME}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: vault}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME}
data: {DB_HOST: NAME-db, LOG_LEVEL: info}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: NAME
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: NAME-db}
spec:
  selector: {part-of: shop, app: NAME-db}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME-db}
spec:
  selector: {matchLabels: {app: NAME-db}}
  template:
    metadata:
      labels: {part-of: shop, app: NAME-db}
    spec:
      containers:
        - name: postgres
          image: postgres:17
          envFrom: [{secretRef: {name: NAME}}]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: NAME}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: NAME-migrate
  annotations: {argocd.argoproj.io/hook: Sync, argocd.argoproj.io/sync-wave: "1"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: example/NAME:1
          envFrom: [{configMapRef: {name: NAME}}]
          command: [sh, -ec, 'until pg_isready -h "$DB_HOST"; do sleep 2; done; ./migrate']
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  annotations: {argocd.argoproj.io/sync-wave: "2"}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata:
      labels: {part-of: shop, app: NAME}
    spec:
      serviceAccountName: NAME
      initContainers:
        - name: wait
          image: waitfor
          args: [postgres, -h, NAME-db, --and, k8s, job/NAME-migrate]
      containers:
        - name: app
          image: example/NAME:1
          envFrom: [{configMapRef: {name: NAME}}, {secretRef: {name: NAME}}]
