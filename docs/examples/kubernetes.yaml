apiVersion: v1
kind: ServiceAccount
metadata:
  name: thaw
  annotations:
    # A role that may get, put, delete and list under s3://lake/warehouse.
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/thaw
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: thaw}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector: {matchLabels: {app: thaw}}
  template:
    metadata: {labels: {app: thaw}}
    spec:
      serviceAccountName: thaw
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: thaw
          image: registry.example.com/thaw:0.1.0
          args: [serve, --config, /etc/thaw/config/thaw.yaml]
          ports:
            - {name: kafka, containerPort: 9192}
            - {name: http, containerPort: 9190}
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {memory: 3Gi}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          startupProbe: {httpGet: {path: /healthz, port: http, scheme: HTTPS}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http, scheme: HTTPS}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http, scheme: HTTPS}, periodSeconds: 5}
          # The balancer must stop sending new connections before Thaw closes its port.
          lifecycle: {preStop: {exec: {command: [sleep, "15"]}}}
          volumeMounts:
            # Whole folders: a subPath mount would never see a change.
            - {name: config, mountPath: /etc/thaw/config}
            - {name: tls, mountPath: /etc/thaw/tls}
            - {name: secrets, mountPath: /etc/thaw/secrets}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: thaw}}
        - {name: tls, secret: {secretName: thaw-tls}}
        - {name: secrets, secret: {secretName: thaw}}
        - {name: tmp, emptyDir: {sizeLimit: 10Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: thaw}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: thaw}}
---
apiVersion: v1
kind: Service
metadata:
  name: thaw
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-internal: "true"
spec:
  type: LoadBalancer
  selector: {app: thaw}
  ports:
    - {name: kafka, port: 9192, targetPort: kafka}
    - {name: http, port: 9190, targetPort: http}
